import { finding } from '../../finding-codes';
import type { Group } from '../../groups/resolve-groups';
import type { Model } from '../../model';
import { hasOverfullSubnet } from '../../placement/lay-out';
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
import { type Findings, onGroup, withFixes } from '../fixes';

/** The newest version that had left standard support when this was released (EKS User Guide, "Kubernetes versions"). */
const NEWEST_IN_EXTENDED_SUPPORT = 34;

export function* extendedSupport({ spec: { kubernetesVersion: version } }: Model): Findings {
  if (minorOf(version) <= NEWEST_IN_EXTENDED_SUPPORT) {
    const message = `Kubernetes ${version} has left standard support. EKS bills extra for every hour of extended support, and upgrades the cluster itself when that ends.`;
    const fix = `Use '1.${NEWEST_IN_EXTENDED_SUPPORT + 1}' or later. A running cluster moves up one minor version at a time.`;
    yield finding('extended-support', 'kubernetesVersion', message, fix);
  }
}

export function* versionSkew(group: Group, { spec: { kubernetesVersion: controlPlane } }: Model): Findings {
  const { kubernetesVersion = controlPlane } = group.spec;
  const behind = minorOf(controlPlane) - minorOf(kubernetesVersion);
  if (behind >= 0 && behind <= KUBELET_SKEW) return;
  const path = `${group.path}.kubernetesVersion`;
  const message = `kubelet ${kubernetesVersion} may be neither newer than the control plane, ${controlPlane}, nor over ${KUBELET_SKEW} minor versions older.`;
  const oldest = `Set ${path}: '1.${minorOf(controlPlane) - KUBELET_SKEW}'`;
  const fix = behind < 0 ? `Remove ${path}, or upgrade the control plane first.` : oldest;
  yield finding('version-skew', path, message, fix);
}

/** A group's zones roll side by side, so the slowest one decides. */
export function* slowRolls(model: Model): Findings {
  // A faster roll takes more room, so it is no advice for a cluster that does not fit.
  if (hasOverfullSubnet(model)) return;
  for (const [group, own] of groupBy(model.allocation.placedNodes, ({ demand }) => demand.group)) {
    const minutes = maxOf(own, (placed) => rollMinutes(mostRunning(placed), maxUnavailableOf(placed)));
    if (group.kind !== 'managed' || minutes <= WORKING_DAY_MINUTES) continue;
    const largest = maxOf(own, mostRunning);
    const message =
      `A new AMI or Kubernetes version replaces up to ${formatNumber(largest)} nodes in one zone. At ${BATCH_MINUTES} ` +
      `minutes a batch, the apply waits about ${formatDuration(minutes)} for that.`;
    const draft = finding('slow-roll', `${group.path}.maxUnavailable`, message, `Raise ${group.path}.maxUnavailable.`);
    const edits = onGroup(group, { maxUnavailable: workingDayBatch(largest) });
    yield withFixes(draft, () => [[{ edits }]], 'Each above 2 takes room for one more node in each zone.');
  }
}
