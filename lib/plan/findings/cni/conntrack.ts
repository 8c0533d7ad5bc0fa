import { groupBy } from '../../util/arithmetic';
import { CONNTRACK_COPYING_VERSIONS, copiesConntrack } from '../../node/cni-version';
import { ec2TcpTimeoutSeconds } from '../../groups/conntrack';
import { finding } from '../../finding-codes';
import { fixOf, setOnGroup, withFixes } from '../fixes';
import { type Group, isSelector, karpenterDrops } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import type { Finding, NamedInstanceType } from '../../cluster-plan';
import { isXen } from '../../node/eni-layout';
import { formatNumber, formatList } from '../../util/format';

const names = (types: readonly NamedInstanceType[]): string => formatList([...new Set(types.map(({ name }) => name))]);

export function conntrackFindings(model: Model): Finding[] {
  const { groups } = model;
  return [
    ...groups.flatMap(xenFindings),
    ...groups.flatMap(karpenterFindings),
    ...notCopied(model),
    ...differing(model),
  ];
}

function xenFindings(group: Group): Finding[] {
  const named = [
    ...group.nodeTypes.map(({ type }) => type),
    ...(isSelector(group.spec.instanceTypes) ? [] : group.leftOut),
  ];
  const xen = named.filter(isXen);
  if (xen.length === 0 || !group.wanted || (group.timeouts && !group.wanted.explicit)) return [];
  const path = `${group.path}.conntrack`;
  const fix = `Use Nitro types, or set ${path}: false`;
  if (group.wanted.explicit)
    return [
      finding('conntrack-on-xen', path, `Connection-tracking timeouts cannot be set on Xen types: ${names(xen)}.`, fix),
    ];
  return [
    finding(
      'conntrack-left-out',
      path,
      `The group keeps EC2's own timeouts, as they cannot be set on Xen types: ${names(xen)}.`,
      fix,
    ),
  ];
}

function karpenterFindings(group: Group): Finding[] {
  if (group.kind !== 'karpenter' || !group.timeouts) return [];
  const path = `${group.path}.instanceTypes`;
  const all = group.nodeTypes.map(({ type }) => type).filter(karpenterDrops);
  const dropped = all.length > 0 ? all : group.leftOut.filter(karpenterDrops);
  if (dropped.length === 0) return [];
  const message = `With timeouts set, Karpenter silently drops metal and Xen types: ${names(dropped)}.`;
  if (all.length === 0 && isSelector(group.spec.instanceTypes)) {
    return [
      finding('karpenter-drops-types', path, message, 'Narrow the selector to leave them out, as with `generations`.'),
    ];
  }
  const draft = finding(
    all.length > 0 ? 'karpenter-no-types' : 'karpenter-drops-types',
    path,
    message,
    `Set ${group.path}.conntrack: false.`,
  );
  // Without timeouts the group gets these types too, and they can need more IPs.
  return [
    withFixes(
      draft,
      () => [[fixOf(setOnGroup(group, 'conntrack', false))]],
      'To keep the timeouts, leave those types out.',
    ),
  ];
}

function notCopied({ spec: { cni }, groups }: Model): Finding[] {
  const affected = groups.some(
    ({ timeouts, nodeTypes }) => timeouts && nodeTypes.some(({ layout }) => layout.pool === 'ipamd'),
  );
  if (!affected || copiesConntrack(cni?.version)) return [];
  const message = `${cni?.version} does not copy the connection-tracking timeouts to the ENIs that it creates, so most pods would get EC2's defaults.`;
  const fix = `Use ${CONNTRACK_COPYING_VERSIONS}, or set conntrack: false`;
  return [finding('conntrack-not-copied', 'cni.version', message, fix)];
}

function differing({ groups }: Model): Finding[] {
  const unset = groups
    .filter(({ timeouts }) => !timeouts)
    .flatMap(({ nodeTypes }) => nodeTypes.map(({ type }) => type));
  const byTimeout = [...groupBy(unset, ec2TcpTimeoutSeconds)].sort(([a], [b]) => a - b);
  if (byTimeout.length < 2) return [];
  const parts = byTimeout.map(([seconds, types]) => `${formatNumber(seconds)} s on ${names(types)}`);
  const fix = 'Set conntrack: { tcpEstablishedSeconds: 10800 } on every group of Nitro types.';
  return [
    finding(
      'conntrack-defaults-differ',
      'conntrack',
      `An idle TCP flow is dropped after ${parts.join(', and after ')}.`,
      fix,
    ),
  ];
}
