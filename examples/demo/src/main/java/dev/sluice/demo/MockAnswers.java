package dev.sluice.demo;

import java.util.ArrayList;
import java.util.List;

/** The {@link MockProvider}'s answers. The templates have single quotes in place of JSON's. */
record MockAnswers(boolean callsTool) {
  static final String SENTENCE =
      "Sluice reserves tokens before a call and settles to the usage after it.";
  static final String TOOL_ARGUMENTS = "{\"city\":\"Zürich\"}";
  static final int INPUT_TOKENS = 12;
  static final int OUTPUT_TOKENS = 13;

  private static final String CHAT_USAGE =
      usage("prompt_tokens", "completion_tokens", "total_tokens");
  private static final String RESPONSE_USAGE =
      usage("input_tokens", "output_tokens", "total_tokens");
  private static final String GEMINI_USAGE =
      usage("promptTokenCount", "candidatesTokenCount", "totalTokenCount");

  private static String json(String template, Object... values) {
    return template.replace('\'', '"').formatted(values);
  }

  private static String usage(String input, String output, String total) {
    return json(
        "{'%s':%d,'%s':%d,'%s':%d}",
        input, INPUT_TOKENS, output, OUTPUT_TOKENS, total, INPUT_TOKENS + OUTPUT_TOKENS);
  }

  private static String quoted(String text) {
    return '"' + text.replace("\"", "\\\"") + '"';
  }

  private static String event(String type, String members) {
    return json("event: %s\ndata: {'type':'%s'%s}", type, type, members);
  }

  /** The output as JSON strings, in the pieces in which it is streamed. */
  private List<String> pieces() {
    String[] pieces = callsTool ? TOOL_ARGUMENTS.split("(?<=:)") : SENTENCE.split("(?= )");
    return List.of(pieces).stream().map(MockAnswers::quoted).toList();
  }

  String chat() {
    String message =
        callsTool ? toolCall(quoted(TOOL_ARGUMENTS)) : json("'content':'%s'", SENTENCE);
    return completion(
        "",
        json("{'index':0,'message':{'role':'assistant',%s},'finish_reason':'stop'}", message),
        CHAT_USAGE);
  }

  List<String> chatEvents(boolean withUsage) {
    List<String> events = new ArrayList<>();
    for (String piece : pieces()) {
      String delta = callsTool ? toolCall(piece) : json("'content':%s", piece);
      events.add(chunk(json("{'index':0,'delta':{%s},'finish_reason':null}", delta), "null"));
    }
    events.add(chunk(json("{'index':0,'delta':{},'finish_reason':'stop'}"), "null"));
    if (withUsage) {
      events.add(chunk("", CHAT_USAGE));
    }
    events.add("data: [DONE]");
    return events;
  }

  private static String toolCall(String arguments) {
    return json(
        "'tool_calls':[{'index':0,'id':'call_1','type':'function','function':{'name':'weather','arguments':%s}}]",
        arguments);
  }

  private static String chunk(String choices, String usage) {
    return "data: " + completion(".chunk", choices, usage);
  }

  private static String completion(String kind, String choices, String usage) {
    return json(
        "{'id':'mock','object':'chat.completion%s','created':0,'model':'mock','choices':[%s],'usage':%s}",
        kind, choices, usage);
  }

  String embedding() {
    return json(
        "{'object':'list','model':'mock','data':[{'object':'embedding','index':0,'embedding':[0.6,0.8]}],'usage':{'prompt_tokens':%d,'total_tokens':%<d}}",
        INPUT_TOKENS);
  }

  String response() {
    String item =
        callsTool
            ? json(
                "{'type':'function_call','call_id':'call_1','name':'weather','arguments':%s}",
                quoted(TOOL_ARGUMENTS))
            : json(
                "{'type':'message','id':'m','role':'assistant','status':'completed','content':[{'type':'output_text','text':'%s','annotations':[]}]}",
                SENTENCE);
    return json(
        "{'id':'mock','object':'response','status':'completed','error':null,'output':[%s],'usage':%s}",
        item, RESPONSE_USAGE);
  }

  List<String> responseEvents() {
    List<String> events = new ArrayList<>();
    events.add(
        event(
            "response.created",
            json(",'response':{'id':'mock','status':'in_progress','output':[],'usage':null}")));
    String type =
        callsTool ? "response.function_call_arguments.delta" : "response.output_text.delta";
    pieces().forEach(piece -> events.add(event(type, json(",'delta':%s", piece))));
    events.add(event("response.completed", json(",'response':%s", response())));
    return events;
  }

  String message() {
    return messageOf(block(TOOL_ARGUMENTS, SENTENCE), OUTPUT_TOKENS);
  }

  List<String> messageEvents() {
    List<String> events = new ArrayList<>();
    events.add(event("message_start", json(",'message':%s", messageOf("", 1))));
    events.add(
        event("content_block_start", json(",'index':0,'content_block':%s", block("{}", ""))));
    String delta = callsTool ? "'input_json_delta','partial_json'" : "'text_delta','text'";
    pieces()
        .forEach(
            piece ->
                events.add(
                    event(
                        "content_block_delta",
                        json(",'index':0,'delta':{'type':" + delta + ":%s}", piece))));
    events.add(event("content_block_stop", json(",'index':0")));
    events.add(
        event(
            "message_delta",
            json(
                ",'delta':{'stop_reason':'end_turn'},'usage':{'output_tokens':%d}",
                OUTPUT_TOKENS)));
    events.add(event("message_stop", ""));
    return events;
  }

  private String block(String input, String text) {
    return callsTool
        ? json("{'type':'tool_use','id':'toolu_1','name':'weather','input':%s}", input)
        : json("{'type':'text','text':'%s'}", text);
  }

  private static String messageOf(String content, int outputTokens) {
    return json(
        "{'id':'mock','type':'message','role':'assistant','model':'mock','content':[%s],'usage':{'input_tokens':%d,'output_tokens':%d}}",
        content, INPUT_TOKENS, outputTokens);
  }

  String gemini() {
    return lastCandidate(quoted(SENTENCE));
  }

  List<String> geminiEvents() {
    List<String> events = new ArrayList<>();
    for (String piece : callsTool ? List.of(quoted("")) : pieces()) {
      events.add(
          json(
              "data:"
                  + " {'candidates':[{'content':{'role':'model','parts':[{'text':%s}]}}],'usageMetadata':{'totalTokenCount':%d}}",
              piece, INPUT_TOKENS + events.size()));
    }
    events.add("data: " + lastCandidate(quoted("")));
    return events;
  }

  private String lastCandidate(String text) {
    String part =
        callsTool
            ? json("'functionCall':{'name':'weather','args':%s}", TOOL_ARGUMENTS)
            : json("'text':%s", text);
    return json(
        "{'candidates':[{'content':{'role':'model','parts':[{%s}]},'finishReason':'STOP'}],'usageMetadata':%s}",
        part, GEMINI_USAGE);
  }
}
