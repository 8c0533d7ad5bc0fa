// Deploys a cluster on the rig and boots a node of two groups, each in namespaces of its own. It takes about 7 minutes,
// and needs root, containerd 1.x, `runc`, and these paths:
//   NODEADM       a build of nodeadm, from awslabs/amazon-eks-ami
//   CNI_MANIFEST  config/master/aws-k8s-cni.yaml of aws/amazon-vpc-cni-k8s
//   NODE_IMAGES   an archive as from `docker save`, with that file's amazon-k8s-cni and amazon-k8s-cni-init,
//                 busybox:latest and localhost/kubernetes/pause:latest
// confine.ts holds every change that the harness makes to nodeadm's files.
import { join } from 'node:path';
import { planCluster } from '../../../lib/plan';
import { runIsolated } from '../isolated';
import { upstreamTest } from '../upstream-test';
import { readSysctls } from './confine';
import type { Programs, Seen } from './run';
import { GROUPS, ONE_PAIR, SPEC } from './spec';

const planned = planCluster(SPEC).nodeGroups;
const sysctls = readSysctls();

let run: Promise<Seen> | undefined;

/** All tests judge one run. */
function judge(name: string, check: (seen: Seen) => void) {
  const body = async (nodeadm: string, manifest: string, images: string) => {
    const programs: Programs = { nodeadm, manifest, images };
    check(await (run ??= runIsolated<Seen>(join(__dirname, 'run.ts'), programs, { realRoot: true })));
  };
  upstreamTest(['NODEADM', 'CNI_MANIFEST', 'NODE_IMAGES'], `on whole nodes, ${name}`, body, 30);
}

/** That many pods answer, each at an IP of its own that EC2 gave to the node. */
function expectPods({ podIps, ips }: Seen['full'], count: number) {
  expect([podIps.length, new Set(podIps).size]).toEqual([count, count]);
  expect(ips).toEqual(expect.arrayContaining(podIps));
}

judge("one DaemonSet's aws-node runs with each group's own targets", ({ expected }) => {
  for (const group of GROUPS) expect(expected[group].targets).toEqual(planned[group]!.targets);
  expect(expected.small.targets).not.toEqual(expected.large.targets);
});

judge("each group's pods run, and its node holds the plan's IPs, fewer than under AWS's defaults", ({ expected }) => {
  // Two whole ENIs: of 10 IPs on an m5.large, and of 30 on an r5.4xlarge.
  const underDefaults = { small: 20, large: 60 };
  for (const group of GROUPS) {
    expectPods(expected[group], SPEC.nodeGroups[group].expectedPods);
    expect(expected[group].ips).toHaveLength(planned[group]!.addressesPerNode.expected);
    expect(expected[group].peakIps).toBeLessThan(underDefaults[group]);
  }
});

judge("a pair on the add-on overrides both groups' targets, and no pod loses its IP", ({ expected, overridden }) => {
  for (const group of GROUPS) {
    expect(overridden[group].targets).toEqual(ONE_PAIR);
    expect(overridden[group].podIps).toEqual(expected[group].podIps);
  }
  // The minimum of 22, and each ENI's own IP: an m5.large needs three ENIs for it, and an r5.4xlarge one.
  expect([overridden.small.ips.length, overridden.large.ips.length]).toEqual([25, 23]);
});

judge("the group's targets are back once the add-on has none", ({ full }) => {
  expect(full.targets).toEqual(planned.small!.targets);
});

judge('a node fills to max-pods, and every pod on it has an IP', ({ maxPods, full }) => {
  for (const group of GROUPS) expect(maxPods[group]).toBe(planned[group]!.maxPods);
  // An m5.large takes 29 pods, of which two are on the host's network. So the last two of 29 more find no place.
  expectPods(full, 27);
  expect(full.unschedulable).toEqual(Array(2).fill(expect.stringContaining('Too many pods')));
  expect(full.peakIps).toBe(planned.small!.addressesPerNode.worstCase);
});

judge("kubelet has left this machine's sysctls as they were", () => expect(readSysctls()).toEqual(sysctls));
