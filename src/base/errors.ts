/** A fault that a restart cannot cure. Its message names the cause and the fix, and is shown with no stack trace. */
export class SetupError extends Error {
  override name = 'SetupError';
}

/** A command could not do what it was asked. Its message says why, and is shown with no stack trace. */
export class CommandError extends Error {
  override name = 'CommandError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
