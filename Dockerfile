FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 mvn -B -q package -Dmaven.test.skip=true -pl gateway-app,examples/demo -am
RUN java -Djarmode=tools -jar gateway-app/target/sluice.jar extract --layers --destination /layers

FROM eclipse-temurin:17-jre AS runtime
WORKDIR /app

FROM runtime AS demo
COPY --from=build /src/examples/demo/target/demo.jar ./
USER 10001:10001
EXPOSE 8070
ENTRYPOINT ["java", "-jar", "demo.jar", "8070", "0.0.0.0"]

# The gateway reads /app/config/application.yml. Mount that folder: a mounted file does not follow a rename.
FROM runtime AS gateway
COPY --from=build /layers/dependencies/ ./
COPY --from=build /layers/spring-boot-loader/ ./
COPY --from=build /layers/snapshot-dependencies/ ./
COPY --from=build /layers/application/ ./
# Archives the classes of a start that ends before it opens a port or calls Redis. The archive fits only this JVM and these jars.
RUN java -XX:ArchiveClassesAtExit=sluice.jsa -Xlog:cds=error -Dspring.context.exit=onRefresh -jar sluice.jar
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
ENV MANAGEMENT_SERVER_ADDRESS="0.0.0.0"
# The other half is for Netty's buffers, classes and threads.
ENV JDK_JAVA_OPTIONS="-XX:MaxRAMPercentage=50 -XX:+ExitOnOutOfMemoryError"
EXPOSE 8080 8081
# Bash does the asking, so the image needs no curl.
HEALTHCHECK --interval=5s --timeout=3s --start-period=60s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${MANAGEMENT_SERVER_PORT:-8081} && printf 'GET /actuator/health/readiness HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [[ $status == 200 ]]"]
# A "server-class machine" gets G1 however small it is. Unlike -XX:+UseG1GC, that lets the user name another collector.
ENTRYPOINT ["java", "-XX:SharedArchiveFile=sluice.jsa", "-XX:+AlwaysActAsServerClassMachine", "-jar", "sluice.jar"]
