package dev.sluice.internal.llm;

import java.util.List;
import java.util.Map;

/**
 * Where one provider's API has what a token budget needs. Places are JSON pointers, in which {@code
 * *} is any element of an array. To add an API, implement this and list it in {@link #ALL}.
 *
 * <p>A request's path picks the format whose output cap is trusted. A response is read by all
 * formats at once, since a compatible server may answer in any of them.
 */
interface ApiFormat {
  List<ApiFormat> ALL =
      List.of(new OpenAiChat(), new OpenAiResponses(), new Anthropic(), new Gemini());

  /** What a request to some path does. */
  enum Operation {
    GENERATE,
    /** It has input and no output. */
    EMBED,
    /** It uses no tokens, as counting them or cancelling a response does. */
    FREE,
    /** It uses its tokens after it has been answered. */
    BATCH
  }

  /** What a member of a request is. */
  enum Role {
    /** The model reads all that is in it. */
    INPUT,
    OUTPUT_CAP,
    /** How many outputs are generated for each prompt. */
    CHOICES,
    /** One of several prompts. */
    PROMPT
  }

  /** What a member of a response or event shows, unless it is null. */
  enum Signal {
    OUTPUT,
    ERROR,
    /** The event has no output, and is no error. */
    STATUS,
    /** The usage that has been reported so far is final. */
    CLOSE,
    /** Generation goes on after this response. */
    PENDING,
    /** The member that {@code stream_options.include_usage} asks for. */
    USAGE
  }

  /** By a regular expression for the end of the path, in lower case. */
  Map<String, Operation> operations();

  Map<String, Role> requestMembers();

  /** The members that hold or name an image, a sound or a file, as {@code parent/name}. */
  List<String> attachments();

  /** The objects in a response or event that report usage. */
  List<String> usageObjects();

  /** The members of those whose sum is the tokens used. */
  List<String> usageCounts();

  /** By pointer, or by {@code pointer=text} for one value of a string. */
  Map<String, Signal> signals();

  /** An event that reports usage or closes a stream has one of these in its text. */
  List<String> markers();
}
