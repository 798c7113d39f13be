/** A fault that a restart cannot cure. Its message names the cause and the fix, and is shown with no stack trace. */
export class SetupError extends Error {
  override name = 'SetupError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
