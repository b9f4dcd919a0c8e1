package dev.sluice.sdks;

import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.models.messages.MessageCreateParams;
import com.anthropic.models.messages.Tool;
import com.anthropic.services.blocking.MessageService;
import com.google.genai.Client;
import com.google.genai.types.FunctionDeclaration;
import com.google.genai.types.GenerateContentConfig;
import com.google.genai.types.HttpOptions;
import com.google.genai.types.HttpRetryOptions;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.models.FunctionDefinition;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.responses.FunctionTool;
import com.openai.models.responses.ResponseCreateParams;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.databind.json.JsonMapper;

/** The same calls through each official SDK. Each asks for at most {@link #CAP} tokens. */
enum Sdk {
  OPENAI_CHAT {
    private ChatCompletionCreateParams.Builder request() {
      return ChatCompletionCreateParams.builder()
          .model("m")
          .maxCompletionTokens(CAP)
          .addUserMessage("Hi");
    }

    @Override
    String ask(String url, String key) {
      return openAi(url, key)
          .chat()
          .completions()
          .create(request().build())
          .choices()
          .get(0)
          .message()
          .content()
          .orElseThrow();
    }

    /** Like most programs, it takes the first choice of each chunk for granted. */
    @Override
    void stream(String url, String key, Consumer<String> text) {
      try (var chunks = openAi(url, key).chat().completions().createStreaming(request().build())) {
        chunks.stream().forEach(chunk -> chunk.choices().get(0).delta().content().ifPresent(text));
      }
    }

    @Override
    void streamToolCall(String url, String key, Consumer<String> arguments) {
      var request =
          request().addFunctionTool(FunctionDefinition.builder().name("weather").build()).build();
      try (var chunks = openAi(url, key).chat().completions().createStreaming(request)) {
        chunks.stream()
            .flatMap(chunk -> chunk.choices().get(0).delta().toolCalls().orElse(List.of()).stream())
            .forEach(call -> call.function().orElseThrow().arguments().ifPresent(arguments));
      }
    }
  },

  OPENAI_RESPONSES {
    private ResponseCreateParams.Builder request() {
      return ResponseCreateParams.builder().model("m").maxOutputTokens(CAP).input("Hi");
    }

    @Override
    String ask(String url, String key) {
      return openAi(url, key)
          .responses()
          .create(request().build())
          .output()
          .get(0)
          .asMessage()
          .content()
          .get(0)
          .asOutputText()
          .text();
    }

    @Override
    void stream(String url, String key, Consumer<String> text) {
      try (var events = openAi(url, key).responses().createStreaming(request().build())) {
        events.stream()
            .forEach(
                event -> event.outputTextDelta().ifPresent(delta -> text.accept(delta.delta())));
      }
    }

    @Override
    void streamToolCall(String url, String key, Consumer<String> arguments) {
      var tool =
          FunctionTool.builder().name("weather").parameters(Optional.empty()).strict(false).build();
      try (var events =
          openAi(url, key).responses().createStreaming(request().addTool(tool).build())) {
        events.stream()
            .forEach(
                event ->
                    event
                        .functionCallArgumentsDelta()
                        .ifPresent(delta -> arguments.accept(delta.delta())));
      }
    }
  },

  ANTHROPIC {
    private MessageCreateParams.Builder request() {
      return MessageCreateParams.builder().model("m").maxTokens(CAP).addUserMessage("Hi");
    }

    private MessageService messages(String url, String key) {
      return AnthropicOkHttpClient.builder().baseUrl(url).apiKey(key).build().messages();
    }

    @Override
    String ask(String url, String key) {
      return messages(url, key).create(request().build()).content().get(0).asText().text();
    }

    @Override
    void stream(String url, String key, Consumer<String> text) {
      try (var events = messages(url, key).createStreaming(request().build())) {
        events.stream()
            .flatMap(event -> event.contentBlockDelta().stream())
            .forEach(event -> text.accept(event.delta().asText().text()));
      }
    }

    @Override
    void streamToolCall(String url, String key, Consumer<String> arguments) {
      Tool tool =
          Tool.builder().name("weather").inputSchema(Tool.InputSchema.builder().build()).build();
      try (var events = messages(url, key).createStreaming(request().addTool(tool).build())) {
        events.stream()
            .flatMap(event -> event.contentBlockDelta().stream())
            .forEach(event -> arguments.accept(event.delta().asInputJson().partialJson()));
      }
    }
  },

  GEMINI {
    private GenerateContentConfig.Builder config() {
      return GenerateContentConfig.builder().maxOutputTokens(CAP);
    }

    /** Its retries heed no header, so they are switched off. */
    private Client client(String url, String key) {
      HttpOptions options =
          HttpOptions.builder()
              .baseUrl(url)
              .retryOptions(HttpRetryOptions.builder().attempts(1))
              .build();
      return Client.builder().vertexAI(false).apiKey(key).httpOptions(options).build();
    }

    @Override
    String ask(String url, String key) {
      try (Client client = client(url, key)) {
        return client.models.generateContent("m", "Hi", config().build()).text();
      }
    }

    @Override
    void stream(String url, String key, Consumer<String> text) {
      try (Client client = client(url, key);
          var chunks = client.models.generateContentStream("m", "Hi", config().build())) {
        chunks.forEach(chunk -> text.accept(Objects.toString(chunk.text(), "")));
      }
    }

    @Override
    void streamToolCall(String url, String key, Consumer<String> arguments) {
      var tool =
          com.google.genai.types.Tool.builder()
              .functionDeclarations(FunctionDeclaration.builder().name("weather"));
      try (Client client = client(url, key);
          var chunks =
              client.models.generateContentStream("m", "Hi", config().tools(tool).build())) {
        chunks.forEach(
            chunk ->
                chunk
                    .functionCalls()
                    .forEach(
                        call ->
                            arguments.accept(
                                JsonMapper.shared()
                                    .writeValueAsString(call.args().orElseThrow()))));
      }
    }
  };

  static final int CAP = 100;

  abstract String ask(String url, String key);

  abstract void stream(String url, String key, Consumer<String> text);

  abstract void streamToolCall(String url, String key, Consumer<String> arguments);

  static OpenAIClient openAi(String url, String key) {
    return OpenAIOkHttpClient.builder().baseUrl(url + "/v1").apiKey(key).build();
  }
}
