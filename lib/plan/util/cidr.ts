import { IPv4 } from 'ipaddr.js';

/** An IPv4 range as numbers. */
export interface Range {
  readonly first: number;
  readonly size: number;
}

export const PREFIX_SIZE = 16;
/** AWS keeps a subnet's first four IPs and its last. */
export const AWS_RESERVED = 5;

export const sizeOf = (prefixLength: number): number => 2 ** (32 - prefixLength);
export const prefixLengthOf = (range: Range): number => 32 - Math.log2(range.size);

/** The range as written, aligned or not. */
export function tryParseCidr(text: string): Range | undefined {
  if (!IPv4.isValidCIDRFourPartDecimal(text)) return undefined;
  const [address, prefixLength] = IPv4.parseCIDR(text);
  return { first: address.octets.reduce((sum, octet) => sum * 256 + octet, 0), size: sizeOf(prefixLength) };
}

export function parseCidr(text: string): Range {
  const range = tryParseCidr(text);
  if (!range) throw new Error(`${JSON.stringify(text)} is not an IPv4 CIDR block.`);
  return range;
}

export function formatCidr(range: Range): string {
  const octets = [24, 16, 8, 0].map((shift) => (range.first >>> shift) & 255);
  return `${octets.join('.')}/${prefixLengthOf(range)}`;
}

export const overlaps = (a: Range, b: Range): boolean => a.first < b.first + b.size && b.first < a.first + a.size;

export const contains = (outer: Range, inner: Range): boolean =>
  outer.first <= inner.first && inner.first + inner.size <= outer.first + outer.size;

/** The `index`th range of `size` IPs inside `range`. */
export const subRange = (range: Range, size: number, index: number): Range => ({
  first: range.first + index * size,
  size,
});

export const usableAddresses = (range: Range): number => range.size - AWS_RESERVED;

/** The /28s of an empty subnet that can be prefixes. The first and the last contain AWS's own IPs. */
export const usablePrefixes = (range: Range): number => Math.max(0, range.size / PREFIX_SIZE - 2);

export const addressesOf = (held: { singles: number; prefixes: number }): number =>
  held.singles + PREFIX_SIZE * held.prefixes;
