import type { Finding, Severity } from '../plan/cluster-plan';
import { type FindingCode, FINDINGS } from '../plan/finding-codes';
import type { Verdict } from './result';

/** The codes that only an audit raises, with their usual severity. docs/audit.md says what each means. */
export const AUDIT_FINDINGS = {
  'not-checked': 'error',
  'not-counted': 'error',
  assumed: 'warning',
  simplified: 'info',
  'call-failed': 'error',
  'maximum-too-high': 'error',
  'subnet-full': 'error',
  'subnet-fragmented': 'error',
  'node-pool-full': 'error',
  'node-max-pods': 'error',
  'leaked-enis': 'warning',
  'pool-waste': 'warning',
  'conntrack-enis-differ': 'warning',
  'differs-from-spec': 'error',
  'from-zero-tags': 'warning',
} as const;

type Code = keyof typeof AUDIT_FINDINGS | FindingCode;

/** Every code that an audit may report: its own and the planner's. */
export const SEVERITIES = {
  ...Object.fromEntries(Object.entries(FINDINGS).map(([code, { severity }]) => [code, severity])),
  ...AUDIT_FINDINGS,
} as Readonly<Record<Code, Severity>>;

export function finding(code: Code, path: string, message: string, fix: string, severity = SEVERITIES[code]): Finding {
  return { code, severity, path, message, fix };
}

type Report = (path: string, message: string, fix: string) => Finding;

export const notChecked: Report = (...parts) => finding('not-checked', ...parts);
export const notCounted: Report = (...parts) => finding('not-counted', ...parts);
export const assumed: Report = (...parts) => finding('assumed', ...parts);
export const simplified: Report = (...parts) => finding('simplified', ...parts);

const OVERRUN_CODES = ['maximum-too-high', 'control-plane-room'];
/** Each of these says that something which takes IPs is missing from the count. */
const INCOMPLETE_CODES = ['not-checked', 'not-counted', 'call-failed'];

/** Acknowledging a finding lets a gate pass, but makes no room and counts nothing, so the verdict stays. */
export function verdictOf(findings: readonly Finding[]): Verdict {
  if (findings.some(({ code }) => OVERRUN_CODES.includes(code))) return 'does-not-fit';
  const errors = findings.filter(({ code, severity }) => severity === 'error' && !INCOMPLETE_CODES.includes(code));
  if (errors.length > 0)
    return errors.every(({ code }) => code === 'differs-from-spec') ? 'differs-from-spec' : 'unsafe';
  return findings.some(({ code }) => INCOMPLETE_CODES.includes(code)) ? 'not-checked' : 'fits';
}
