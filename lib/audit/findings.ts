import type { Finding, Severity } from '../plan/cluster-plan';
import { type FindingCode, FINDINGS } from '../plan/finding-codes';
import type { Verdict } from './result';

/** The codes that only an audit raises. It reports the planner's too. */
export const AUDIT_FINDINGS = {
  'not-checked': 'The input lacks something on which the verdict depends, so the audit cannot pass.',
  'not-counted': 'Something takes IPs but has no limit that the audit can read.',
  assumed: 'A setting is missing or malformed, and the finding says how it was taken.',
  simplified: 'A note on how something was counted.',
  'call-failed': 'An AWS or Kubernetes call was denied or failed, and the audit went on without it.',
  'maximum-too-high': "A group's maximum and an upgrade overrun its subnets; the finding gives the size that fits.",
  'subnet-full': 'A subnet has too few free IPs now for one more node.',
  'subnet-fragmented': 'A subnet has free IPs but no free aligned /28.',
  'node-pool-full': "A node's pool cannot grow and holds many more IPs than pods.",
  'node-max-pods': "A node's max-pods is above what its IPs can serve.",
  'leaked-enis': 'Detached ENIs that the CNI made still hold IPs.',
  'pool-waste': 'Tuned warm targets would give IPs back.',
  'conntrack-enis-differ': "An ENI's connection-tracking timeouts differ from those of its node's primary.",
  'differs-from-spec': 'The live cluster is not as the spec of --expect plans it.',
  'from-zero-tags': 'Cluster Autoscaler lacks tags that it needs to grow an empty group.',
} as const;

export type AuditCode = keyof typeof AUDIT_FINDINGS;

export function finding(code: AuditCode, severity: Severity, path: string, message: string, fix: string): Finding {
  return { code, severity, path, message, fix };
}

/** A fault that the planner reports too, under the same code. */
export const sharedFinding = (code: FindingCode, path: string, message: string, fix: string): Finding => ({
  code,
  severity: FINDINGS[code].severity,
  path,
  message,
  fix,
});

export const notChecked = (path: string, message: string, fix: string): Finding =>
  finding('not-checked', 'error', path, message, fix);

export const notCounted = (path: string, message: string, fix: string): Finding =>
  finding('not-counted', 'error', path, message, fix);

export const assumed = (path: string, message: string, fix: string): Finding =>
  finding('assumed', 'warning', path, message, fix);

export const simplified = (path: string, message: string, fix: string): Finding =>
  finding('simplified', 'info', path, message, fix);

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
