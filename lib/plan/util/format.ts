import { defined } from './arithmetic';

/** Thousands separators, without the start-up cost of Intl. */
export const formatNumber = (value: number): string => String(value).replace(/\B(?<!\.\d*)(?=(\d{3})+(?!\d))/g, ',');

export const formatCount = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;

/** A list for a sentence, cut short where it would drown the sentence. */
export function formatList(names: readonly string[], most = 4, separator = ', '): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(separator)} and ${formatNumber(rest)} more` : names.join(separator);
}

/** A list as it is written in both YAML and TypeScript. */
export const listLiteral = (items: readonly string[]): string => `[${items.map((item) => `'${item}'`).join(', ')}]`;

/** A user's value, quoted so that it stays on one line. */
export function formatValue(value: unknown): string {
  if (Array.isArray(value)) return value.length === 0 ? 'An empty list' : 'A list';
  if (typeof value === 'object' && value !== null) return 'A map';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}...` : value);
}

/** An estimate: minutes up to an hour and a half, then whole hours. */
export const formatDuration = (minutes: number): string =>
  minutes <= 90 ? formatCount(minutes, 'minute') : formatCount(Math.round(minutes / 60), 'hour');

export const formatMiB = (mib: number): string => (mib % 1024 === 0 ? `${mib / 1024}Gi` : `${mib}Mi`);

/** A NodePool's limits, such as `cpu 400, memory 1600Gi`. */
export const formatLimits = (limits: object): string =>
  Object.entries(defined(limits))
    .map(([name, value]) => (name === 'memoryMiB' ? `memory ${formatMiB(value)}` : `${name} ${value}`))
    .join(', ');

/** The values that are set, as tags or environment variables hold them. */
export const asTexts = (values: object): Record<string, string> =>
  Object.fromEntries(Object.entries(defined(values)).map(([name, value]) => [name, String(value)]));
