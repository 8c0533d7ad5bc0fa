import { closest, distance } from 'fastest-levenshtein';

// Longer text is no typo of a name, and the distance is quadratic.
const LONGEST_NAME = 100;

/** A sentence to put before a remedy, with the candidate that `name` is most likely a typo of. Nothing if none is close. */
export function didYouMean(name: string, candidates: readonly string[]): string {
  if (candidates.length === 0 || name.length > LONGEST_NAME) return '';
  const wanted = name.trim().toLowerCase();
  const lower = candidates.map((candidate) => candidate.toLowerCase());
  const best = closest(wanted, lower);
  // People get the start of a word right: `family` is meant as `families`, and `addons` is not meant as `daemons`.
  const allowed = best[0] === wanted[0] ? Math.max(2, wanted.length / 2) : wanted.length / 3;
  return distance(wanted, best) <= allowed ? `Did you mean ${JSON.stringify(candidates[lower.indexOf(best)])}? ` : '';
}

/** Whether `text` can hardly be anything but `name` mistyped. */
export function isSlipFor(text: string, name: string): boolean {
  const allowed = name.length < 8 ? 0 : name.length < 12 ? 1 : 2;
  return text.length <= LONGEST_NAME && distance(text.toLowerCase(), name.toLowerCase()) <= allowed;
}
