/** Bad usage or unreadable input. The message names the cause and the remedy, and the command exits with 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

// By shape: errors from Node's own modules are not instances of Error inside a test runner's sandbox.
export function messageOf(error: unknown): string {
  const { message, code } = Object(error) as { message?: unknown; code?: unknown };
  return String(message || code || error);
}

export function codeOf(error: unknown): string | undefined {
  const { code } = Object(error) as { code?: unknown };
  return typeof code === 'string' ? code : undefined;
}
