import { Fn, TerraformLocal, Token } from 'cdktf';
import type { Construct } from 'constructs';
import { NUMBER_TOKENS, STRING_TOKENS } from '../../plan/validation/tokens';

// What becomes an interpolation: a string token, a number token, and a lone carriage return, after which Terraform
// would take the rest of the string as plain text.
const TOKEN = new RegExp(`(${STRING_TOKENS.source}|${NUMBER_TOKENS.source}|\\r(?!\\n))`);

/**
 * Makes Terraform take text as it stands, while tokens inside it keep working. For the value of an attribute, a local
 * or an output, applied once. Not for an argument of `Fn`, which quotes by other rules: put the text in a
 * `TerraformLocal` and pass that.
 */
export function literal(text: string): string {
  const parts = text.split(TOKEN);
  return parts
    .map((part, index) => (index % 2 === 1 ? part.replace('\r', '${"\\r"}') : escape(part, index < parts.length - 1)))
    .join('');
}

/** `literal` for each key and value: Terraform evaluates a map's keys too. */
export function literalMap(map: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [literal(key), literal(value)]));
}

function escape(text: string, beforeToken: boolean): string {
  const lastBrace = text.lastIndexOf('}');
  return text.replace(/([$%]+)(\{?)/g, (match: string, signs: string, brace: string, offset: number) => {
    const dollar = signs.endsWith('$');
    const quoted = `\${"${signs}"}${brace}`;
    // A `$` that touches a token would escape it.
    if (!brace) return dollar && beforeToken && offset + match.length === text.length ? quoted : match;
    // cdktf takes even an escaped `${` to open an expression, and strips the braces from tokens until the next `}`.
    const swallowsToken = dollar && beforeToken && offset > lastBrace;
    return signs.length > 1 || swallowsToken ? quoted : signs + match;
  });
}

/** A value as JSON. Terraform does the encoding, so that whatever a token turns into stays one string. */
export function encodedValues(scope: Construct, id: string, values: object): string {
  return Fn.jsonencode(new TerraformLocal(scope, id, literalTree(values)).expression);
}

/** An IAM policy as JSON. Its string tokens are names and ARNs, which need no encoding, but a list token does. */
export function policyJson(scope: Construct, id: string, policy: object): string {
  return hasNonStringToken(policy) ? encodedValues(scope, id, policy) : literal(JSON.stringify(policy));
}

function hasNonStringToken(value: unknown): boolean {
  if (typeof value === 'string') return false;
  if (Token.isUnresolved(value)) return true;
  return typeof value === 'object' && value !== null && Object.values(value).some(hasNonStringToken);
}

function literalTree(value: unknown): unknown {
  if (typeof value === 'string') return literal(value);
  if (typeof value !== 'object' || value === null || Token.isUnresolved(value)) return value;
  if (Array.isArray(value)) return value.map(literalTree);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return Object.fromEntries(entries.map(([key, each]) => [literal(key), literalTree(each)]));
}
