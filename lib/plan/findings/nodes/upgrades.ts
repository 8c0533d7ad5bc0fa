import type { Finding } from '../../cluster-plan';
import type { Group } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import type { PlacedNodes } from '../../placement/placed-nodes';
import {
  BATCH_MINUTES,
  maxUnavailableOf,
  mostRunning,
  rollMinutes,
  WORKING_DAY_MINUTES,
  workingDayBatch,
} from '../../placement/upgrade-surge';
import { KUBELET_SKEW, minorOf } from '../../spec/kubernetes-names';
import { groupBy, maxOf } from '../../util/arithmetic';
import { formatDuration, formatNumber } from '../../util/format';
import { finding } from '../../finding-codes';
import { fixOf, setOnGroup, withFixes } from '../fixes';
import { hasOverfullSubnet } from '../../placement/lay-out';

/** The newest version that had left standard support when this was released (EKS User Guide, "Kubernetes versions"). */
const NEWEST_IN_EXTENDED_SUPPORT = 34;

export function upgradeFindings({ spec, groups, subnets, allocation }: Model): Finding[] {
  // A faster roll takes more room, so it is no advice for a cluster that does not fit.
  const fits = !hasOverfullSubnet({ subnets, allocation });
  const placedNodes = groupBy(allocation.placedNodes, ({ demand }) => demand.group);
  return [
    ...extendedSupport(spec.kubernetesVersion),
    ...groups.flatMap((group) => [
      ...versionSkew(group, spec.kubernetesVersion),
      ...(fits ? slowRoll(group, placedNodes.get(group) ?? []) : []),
    ]),
  ];
}

function extendedSupport(version: string): Finding[] {
  if (minorOf(version) > NEWEST_IN_EXTENDED_SUPPORT) return [];
  const message = `Kubernetes ${version} has left standard support. EKS bills extra for every hour of extended support, and upgrades the cluster itself when that ends.`;
  const fix = `Use '1.${NEWEST_IN_EXTENDED_SUPPORT + 1}' or later. A running cluster moves up one minor version at a time.`;
  return [finding('extended-support', 'kubernetesVersion', message, fix)];
}

function versionSkew({ path, spec: { kubernetesVersion } }: Group, controlPlane: string): Finding[] {
  if (kubernetesVersion === undefined) return [];
  const behind = minorOf(controlPlane) - minorOf(kubernetesVersion);
  if (behind >= 0 && behind <= KUBELET_SKEW) return [];
  const [message, fix] =
    behind < 0
      ? [
          `kubelet ${kubernetesVersion} may not be newer than the control plane, ${controlPlane}.`,
          `Remove ${path}.kubernetesVersion, or upgrade the control plane first.`,
        ]
      : [
          `kubelet ${kubernetesVersion} is ${behind} minor versions behind the control plane, ${controlPlane}, and may be ${KUBELET_SKEW} at most.`,
          `Set ${path}.kubernetesVersion: '1.${minorOf(controlPlane) - KUBELET_SKEW}'`,
        ];
  return [finding('version-skew', `${path}.kubernetesVersion`, message, fix)];
}

/** A group's placements roll side by side, so the slowest one decides. */
function slowRoll(group: Group, placedNodes: readonly PlacedNodes[]): Finding[] {
  const { kind, path } = group;
  const minutes = maxOf(placedNodes, (placed) => rollMinutes(mostRunning(placed), maxUnavailableOf(placed)));
  if (kind !== 'managed' || minutes <= WORKING_DAY_MINUTES) return [];
  const largest = maxOf(placedNodes, mostRunning);
  const message =
    `A new AMI or Kubernetes version replaces up to ${formatNumber(largest)} nodes in one zone. At ${BATCH_MINUTES} ` +
    `minutes a batch, the apply waits about ${formatDuration(minutes)} for that.`;
  const draft = finding('slow-roll', `${path}.maxUnavailable`, message, `Raise ${path}.maxUnavailable.`);
  const fix = fixOf(setOnGroup(group, 'maxUnavailable', workingDayBatch(largest)));
  return [withFixes(draft, () => [[fix]], 'Each above 2 takes room for one more node in each zone.')];
}
