/**
 * Like `JSON.parse`, but an integer beyond 2^53, such as a 64-bit id in a claim, keeps its digits
 * for `JSON.stringify`. A browser without `JSON.rawJSON` rounds it.
 */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, context) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
