// The cluster, which boots a node of each group in namespaces within its own. `runIsolated` starts this script.
import { DescribeAddonCommand } from '@aws-sdk/client-eks';
import { join } from 'node:path';
import { instanceType } from '../../../lib/plan/node/instance-type';
import { groupMachines } from '../cluster/auto-scaling';
import { LiveCluster } from '../cluster/live-cluster';
import { runIsolated, serveIsolated } from '../isolated';
import { mount } from './confine';
import { applyAddonValues, prepareDaemonSets } from './daemon-sets';
import type { NodeBoot } from './node';
import { play } from './scenarios';
import { API_SOCKET, forward, SHARED } from './sockets';
import { GROUPS, SPEC } from './spec';

export interface Programs {
  readonly nodeadm: string;
  readonly manifest: string;
  readonly images: string;
}

async function run({ nodeadm, manifest, images }: Programs) {
  // The nodes have no image of the autoscaler, whose pod would also take an IP.
  const cluster = await LiveCluster.deploy(async () => ({ ...SPEC, autoscaler: false }));
  const { addon } = await cluster.rig
    .eks()
    .send(new DescribeAddonCommand({ clusterName: SPEC.name, addonName: 'vpc-cni' }));
  const addonValues = JSON.parse(addon!.configurationValues ?? '{}');
  await prepareDaemonSets(cluster, manifest);
  await applyAddonValues(cluster, manifest, addonValues);

  mount('-t', 'tmpfs', 'tmpfs', SHARED);
  const apiPort = Number(new URL(cluster.kubeconfig.clusters[0].cluster.server).port);
  await forward({ path: API_SOCKET }, { host: '127.0.0.1', port: apiPort });
  const machines = await groupMachines(cluster);
  GROUPS.forEach((name, index) => {
    const { type, userData } = machines.find((machine) => machine.type === SPEC.nodeGroups[name].instanceTypes[0])!;
    const boot: NodeBoot = {
      nodeadm,
      images,
      apiPort,
      launch: { ...instanceType(type, {}), name, type, userData, index },
    };
    // A node runs until this script ends, and its failure ends this script.
    void runIsolated(join(__dirname, 'node.ts'), boot, { realRoot: true });
  });
  return play(cluster, manifest, addonValues);
}

export type Seen = Awaited<ReturnType<typeof run>>;

serveIsolated(run);
