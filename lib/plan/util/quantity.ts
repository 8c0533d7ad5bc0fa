// The forms of a Kubernetes quantity that the spec takes. A bare number of bytes is nearly always a forgotten unit.
const DECIMAL = String.raw`\d{1,9}(\.\d{1,3})?`;
export const CPU = String.raw`\d{1,9}m|${DECIMAL}`;
export const BYTES = `0|${DECIMAL}([KMGT]i|[kMGT])`;
export const PERCENT = String.raw`(100|\d{1,2}(\.\d{1,3})?)%`;

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** Any Kubernetes quantity, such as `500m`, `1k` or `400Gi`. NaN where the text is none. */
export function parseQuantity(text: string): number {
  const [, digits, unit = '', binary] = /^(\d+(?:\.\d+)?(?:e\d+)?)(?:([mkMGTPE])|([KMGTPE])i)?$/.exec(text) ?? [];
  if (binary) return Number(digits) * 1024 ** ' KMGTPE'.indexOf(binary);
  return unit === 'm' ? Number(digits) / 1000 : Number(digits) * 1000 ** ' kMGTPE'.indexOf(unit);
}

export const millicoresOf = (cpu = '0'): number => Math.round(parseQuantity(cpu) * 1000);

export const bytesOf = (amount = '0'): number => parseQuantity(amount);

/** An eviction threshold in bytes. kubelet takes '100%' to switch the threshold off. */
export function thresholdBytes(threshold = '0', capacityBytes: number): number {
  if (threshold === '100%') return 0;
  return threshold.endsWith('%') ? (capacityBytes * parseFloat(threshold)) / 100 : bytesOf(threshold);
}
