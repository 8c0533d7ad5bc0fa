import type { NamedInstanceType } from '../../cluster-plan';
import { finding } from '../../finding-codes';
import { ec2TcpTimeoutSeconds } from '../../groups/conntrack';
import { type Group, isSelector, karpenterDrops } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { CONNTRACK_COPYING_VERSIONS, copiesConntrack } from '../../node/cni-version';
import { isXen } from '../../node/eni-layout';
import { groupBy } from '../../util/arithmetic';
import { formatList, formatNumber } from '../../util/format';
import { type Findings, onGroup, withFixes } from '../fixes';

/** A NAT gateway forgets a connection that has been idle for this long, and has no setting for it (VPC user guide). */
const NAT_IDLE_SECONDS = 350;

const names = (types: readonly NamedInstanceType[]): string => formatList([...new Set(types.map(({ name }) => name))]);
const typesOf = ({ nodeTypes }: Group): NamedInstanceType[] => nodeTypes.map(({ type }) => type);

export function* conntrackFindings({ spec: { cni, conntrack }, groups }: Model): Findings {
  const timed = groups.filter(({ timeouts }) => timeouts);
  const addsEnis = timed.some(({ nodeTypes }) => nodeTypes.some(({ layout }) => layout.pool === 'ipamd'));
  if (addsEnis && !copiesConntrack(cni?.version)) {
    const message = `${cni?.version} does not copy the connection-tracking timeouts to the ENIs that it creates, so most pods would get EC2's defaults.`;
    const fix = `Use ${CONNTRACK_COPYING_VERSIONS}, or set conntrack: false`;
    yield finding('conntrack-not-copied', 'cni.version', message, fix);
  }

  const unset = groups.filter(({ timeouts }) => !timeouts).flatMap(typesOf);
  const byTimeout = [...groupBy(unset, ec2TcpTimeoutSeconds)].sort(([a], [b]) => a - b);
  if (byTimeout.length > 1) {
    const parts = byTimeout.map(([seconds, types]) => `${formatNumber(seconds)} s on ${names(types)}`);
    const message = `An idle TCP flow is dropped after ${parts.join(', and after ')}.`;
    const fix = 'Set conntrack: { tcpEstablishedSeconds: 10800 } on every group of Nitro types.';
    yield finding('conntrack-defaults-differ', 'conntrack', message, fix);
  }

  for (const { path, spec } of timed) {
    const own = spec.conntrack && spec.conntrack.tcpEstablishedSeconds;
    const seconds = own || (conntrack && conntrack.tcpEstablishedSeconds);
    if (!seconds || seconds <= NAT_IDLE_SECONDS) continue;
    const message = `The ENIs keep an idle TCP connection for ${formatNumber(seconds)} s, but a NAT gateway still drops it after ${NAT_IDLE_SECONDS} s.`;
    const fix = 'For connections that leave through NAT, have the application send keep-alives more often than that.';
    yield finding('nat-idle-timeout', `${own ? `${path}.` : ''}conntrack.tcpEstablishedSeconds`, message, fix);
    break;
  }
}

export const timeoutChecks = [xenFindings, karpenterFindings];

function* xenFindings(group: Group): Findings {
  const xen = [...typesOf(group), ...(isSelector(group.spec.instanceTypes) ? [] : group.leftOut)].filter(isXen);
  if (xen.length === 0 || !group.wanted) return;
  const path = `${group.path}.conntrack`;
  const cause = `Connection-tracking timeouts cannot be set on Xen types: ${names(xen)}.`;
  const fix = `Use Nitro types, or set ${path}: false`;
  if (group.wanted.explicit) yield finding('conntrack-on-xen', path, cause, fix);
  else if (!group.timeouts) yield finding('conntrack-left-out', path, `${cause} So the group keeps EC2's own.`, fix);
}

function* karpenterFindings(group: Group): Findings {
  if (group.kind !== 'karpenter' || !group.timeouts) return;
  const dropsAll = typesOf(group).some(karpenterDrops);
  const dropped = (dropsAll ? typesOf(group) : group.leftOut).filter(karpenterDrops);
  if (dropped.length === 0) return;
  const code = dropsAll ? 'karpenter-no-types' : 'karpenter-drops-types';
  const path = `${group.path}.instanceTypes`;
  const message = `With timeouts set, Karpenter silently drops metal and Xen types: ${names(dropped)}.`;
  if (!dropsAll && isSelector(group.spec.instanceTypes)) {
    return yield finding(code, path, message, 'Narrow the selector to leave them out, as with `generations`.');
  }
  // Without timeouts the group gets these types too, and they can need more IPs.
  const fixes = [[{ edits: onGroup(group, { conntrack: false }) }]];
  const draft = finding(code, path, message, `Set ${group.path}.conntrack: false.`);
  yield withFixes(draft, () => fixes, 'To keep the timeouts, leave those types out.');
}
