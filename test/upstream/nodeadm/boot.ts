// nodeadm's config phase on each node's user data, and what kubelet then reads. `runIsolated` starts this script.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { runTool } from '../../deploy/rig/tools';
import { serveIsolated } from '../isolated';
import { configure, serveSystemd } from './configure';

export interface BootedNode {
  readonly type: string;
  readonly vcpus: number;
  readonly userData: string;
}

const MAC = '02:00:00:00:00:01';
const DESCRIBED =
  '<DescribeInstancesResponse><reservationSet><item><instancesSet><item><privateDnsName>node.ec2.internal' +
  '</privateDnsName></item></instancesSet></item></reservationSet></DescribeInstancesResponse>';

/** Instance metadata, and EC2's DescribeInstances at `/`. */
async function serveInstance({ type, userData }: BootedNode) {
  const identity = { instanceId: 'i-1', instanceType: type, region: 'us-east-1', availabilityZone: 'us-east-1a' };
  const pages: Record<string, string> = {
    '/': DESCRIBED,
    '/latest/api/token': 'token',
    '/latest/user-data': userData,
    '/latest/dynamic/instance-identity/document': JSON.stringify(identity),
    '/latest/meta-data/mac': MAC,
    '/latest/meta-data/local-ipv4': '10.0.0.4',
    [`/latest/meta-data/network/interfaces/macs/${MAC}/ipv6s`]: '2001:db8::4',
  };
  const server = createServer(({ url }, response) => {
    response.writeHead(url! in pages ? 200 : 404, { 'x-aws-ec2-metadata-token-ttl-seconds': 600 }).end(pages[url!]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function boot(nodeadm: string, node: BootedNode) {
  // Empty folders, in this script's own mount namespace, for all that the two programs write.
  for (const folder of ['/etc', '/var/lib']) execFileSync('mount', ['-t', 'tmpfs', 'tmpfs', folder]);
  const words = await configure(nodeadm, await serveInstance(node), node.vcpus);

  // kubelet merges its files and flags, and logs the result. It then stops at the missing kubeconfig, before it runs anything.
  const { stderr } = await runTool('kubelet', [...words, '--v=5', '--kubeconfig=/run/none'], { allowFailure: true });
  const logged = /"KubeletConfiguration" configuration=<\n([^]*?)\n >/.exec(stderr);
  if (!logged) throw new Error(`kubelet refused its settings.\n${stderr.slice(-2000)}`);
  const labels = /FLAG: --node-labels="(.*)"/.exec(stderr)![1]!.split(',');
  return { ...JSON.parse(logged[1]!), labels: Object.fromEntries(labels.map((label) => label.split('='))) };
}

serveIsolated(async ({ nodeadm, nodes }: { nodeadm: string; nodes: BootedNode[] }) => {
  await serveSystemd();
  const settings = [];
  for (const node of nodes) settings.push(await boot(nodeadm, node));
  return settings;
});
