import type { ClusterSpec } from '../../lib/plan';
import { seedCluster, seedVpc, useRig, type RigApp } from './rig';
import { ReadBack } from './support/read-back';

// A cluster whose aws-node is no add-on. The tests are the steps of one deployment.
const rig = useRig();
const aws = new ReadBack(rig, 'legacy');
const zones = ['us-east-1a', 'us-east-1b'];
const AWS_NODE = ['daemonset/aws-node', '-n', 'kube-system'];
let app: RigApp;
let spec: ClusterSpec;
let podSubnets: string[];
let before: object;

const podSpec = async () => (await rig.kubeGet('legacy', ...AWS_NODE)).spec.template.spec;
const envOf = (container: any) => Object.fromEntries(container.env.map(({ name, value }: any) => [name, value]));

beforeAll(async () => {
  const subnets = (['node', 'pod'] as const).flatMap((role, row) =>
    zones.map((zone, index) => ({ zone, role, cidr: `10.1.${row * 64 + index * 16}.0/20` })),
  );
  const { subnetIds } = await seedVpc(rig, '10.1.0.0/16', subnets);
  podSubnets = subnetIds.slice(2);
  await seedCluster(rig, 'legacy', subnetIds.slice(0, 2));
  await rig.kubectl('legacy', ['set', 'env', ...AWS_NODE, 'AWS_VPC_K8S_CNI_LOGLEVEL=WARN']);
  await rig.kubectl('legacy', ['set', 'image', ...AWS_NODE, 'aws-node=mirror.invalid/amazon-k8s-cni:v1.22.1']);
  before = await aws.leftovers();

  spec = {
    name: 'legacy',
    kubernetesVersion: '1.36',
    zones,
    network: { subnets: subnets.map((subnet, index) => ({ ...subnet, id: subnetIds[index]! })) },
    cni: { customNetworking: true, podSecurityGroups: true, warmIpTarget: 3, minimumIpTarget: 7 },
    nodeGroups: { apps: { kind: 'self-managed', instanceTypes: ['m6i.large'], minNodes: 2, maxNodes: 20 } },
  };
  app = rig.app({ main: 'test/deploy/support/self-managed-cni-app.ts', env: { SPEC: JSON.stringify(spec) } });
  await app.deploy();
});

test("aws-node has the plan's settings beside its owner's", async () => {
  const { containers, initContainers } = await podSpec();
  expect(containers[0].image).toBe('mirror.invalid/amazon-k8s-cni:v1.22.1');
  expect(envOf(containers[0])).toMatchObject({
    WARM_IP_TARGET: '3',
    MINIMUM_IP_TARGET: '7',
    AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true',
    ENABLE_POD_ENI: 'true',
    AWS_VPC_K8S_CNI_LOGLEVEL: 'WARN',
  });
  expect(envOf(initContainers[0]).DISABLE_TCP_EARLY_DEMUX).toBe('true');
});

test('each pod subnet has an ENIConfig, and a node is left the 11 pods that both modes allow', async () => {
  const { items } = await rig.kubeGet('legacy', 'eniconfigs');
  expect(items.map((item: any) => item.spec.subnet)).toEqual(podSubnets);
  const [group] = await aws.groups('apps');
  expect(group!.userData).toContain('"maxPods":11,');
});

test('a second plan is empty', async () => {
  expect(await app.changes()).toEqual([]);
});

test('cni.perGroup is one edit, which moves the targets from the DaemonSet to the user data', async () => {
  const cni = { customNetworking: true, podSecurityGroups: true, perGroup: true };
  const apps = { ...spec.nodeGroups.apps, warmIpTarget: 2, minimumIpTarget: 6 };
  app.env.SPEC = JSON.stringify({ ...spec, cni, nodeGroups: { apps } });
  await app.deploy();
  const names = Object.keys(envOf((await podSpec()).containers[0]));
  expect(names.filter((name) => name.endsWith('_IP_TARGET'))).toEqual([]);
  const [group] = await aws.groups('apps');
  expect(group!.userData).toContain('"env":["WARM_IP_TARGET=2","MINIMUM_IP_TARGET=6"]');
});

test('a target that someone then sets on the DaemonSet stops the plan, even at 0', async () => {
  await rig.kubectl('legacy', ['set', 'env', ...AWS_NODE, '-c', 'aws-node', 'WARM_IP_TARGET=0']);
  const { code, stderr } = await app.terraform(['plan', '-no-color'], undefined, { allowFailure: true });
  await rig.kubectl('legacy', ['set', 'env', ...AWS_NODE, '-c', 'aws-node', 'WARM_IP_TARGET-']);
  expect([code, stderr.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining('aws-node has WARM_IP_TARGET set')]);
});

test("destroy leaves the DaemonSet, with its owner's settings", async () => {
  await app.destroy();
  expect(await aws.leftovers()).toEqual(before);
  const env = envOf((await podSpec()).containers[0]);
  expect(env.AWS_VPC_K8S_CNI_LOGLEVEL).toBe('WARN');
  expect(env.MINIMUM_IP_TARGET).toBeUndefined();
});
