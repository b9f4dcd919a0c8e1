package com.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class MyGateway {
  public static void main(String[] arguments) {
    SpringApplication.run(MyGateway.class, arguments);
  }
}
