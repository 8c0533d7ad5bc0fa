import { Testing, type TerraformStack } from 'cdktf';
import { NodeGroup } from '../../../lib';
import { nodeClass } from '../../../lib/render/karpenter/node-class';
import { parseToml } from '../../../lib/render/user-data/bottlerocket';
import { mimeParts } from '../../support/user-data';
import { build as buildCluster, commandOf, SPEC } from '../support';
import { build, newStack, propsFor, SELF, T, tagsOf } from './support';

const PREFIXES = { cni: { ipMode: 'prefix' } } as const;
const managedTags = (...args: Parameters<typeof build>) =>
  tagsOf({ tag: Object.values(build(...args).first('autoscaling_group_tag').for_each) });
const ownTags = (group: object, options = {}) =>
  tagsOf(build({ ...SELF, ...group }, options).first('autoscaling_group'));
const warningsOf = (stack: TerraformStack): string[] =>
  stack.node
    .findAll()
    .flatMap(({ node }) => node.metadata.filter(({ type }) => /warn/.test(type)).map(({ data }) => data));

describe('from-zero tags', () => {
  test('an m5.large with prefixes offers no 7 GiB', () => {
    expect(managedTags({}, {}, PREFIXES)).toMatchObject({
      [`${T}/resources/memory`]: '6627Mi',
      [`${T}/resources/cpu`]: '1930m',
    });
  });

  test('a fraction of a GPU is one GPU, and the node gets the label', () => {
    const group = { instanceTypes: ['g6f.xlarge'] };
    expect(managedTags(group)[`${T}/resources/nvidia.com/gpu`]).toBe('1');
    expect(build(group).userData[0]).toContain('k8s.amazonaws.com/accelerator=nvidia');
  });

  test.each([
    ['inf2.xlarge', 'aws.amazon.com/neuroncore', '2'],
    ['g4ad.8xlarge', 'amd.com/gpu', '2'],
  ])('%s has %s', (type, resource, count) => {
    expect(managedTags({ instanceTypes: [type] })[`${T}/resources/${resource}`]).toBe(count);
  });

  test('storage follows the volume, the reservations and the local disks', () => {
    const storage = (group: object) => ownTags(group, { volume: { sizeGiB: 100 } })[`${T}/resources/ephemeral-storage`];
    expect(storage({})).toBe('88Gi');
    expect(storage({ kubelet: { systemReserved: { 'ephemeral-storage': '8Gi' } } })).toBe('80Gi');
    expect(storage({ instanceTypes: ['m5d.2xlarge'], instanceStore: 'raid0' })).toBe('249Gi');
  });

  test("a user's own reaches either kind of Auto Scaling group, and replaces ours", () => {
    const own = { [`${T}/resources/hugepages-2Mi`]: '1Gi', [`${T}/resources/memory`]: '5Gi' };
    const tags = { ...own, team: 'data' };
    expect(ownTags({}, { tags })).toMatchObject(own);
    expect(managedTags({}, { tags })).toMatchObject(own);
    expect(managedTags({}, { tags })).not.toHaveProperty('team');
  });

  test.each(['managed', 'self-managed'] as const)("a %s group takes labels up to AWS's 50 tags", (kind) => {
    const fromEks = kind === 'managed' ? 3 : 0;
    const tagsWith = (labels: object) => (kind === 'managed' ? managedTags({ labels } as any) : ownTags({ labels }));
    const free = 50 - fromEks - Object.keys(tagsWith({})).length;
    const labels = (count: number) => Object.fromEntries([...Array(count).keys()].map((index) => [`l${index}`, 'x']));
    expect(Object.keys(tagsWith(labels(free)))).toHaveLength(50 - fromEks);
    expect(() => tagsWith(labels(free + 1))).toThrow(/51 tags[^]*Remove 1/);
  });
});

describe('`kubelet` and `instanceStore`', () => {
  const kubelet = {
    kubeReserved: { cpu: '200m' },
    systemReserved: { memory: '1Gi' },
    evictionHard: { 'memory.available': '5%' },
  };
  const linux = { instanceTypes: ['m5d.large'], instanceStore: 'raid0', kubelet } as const;
  const evictionHard = { 'memory.available': '5%', 'nodefs.available': '10%', 'nodefs.inodesFree': '5%' };
  const config = {
    maxPods: 29,
    kubeReserved: { cpu: '200m', memory: '574Mi' },
    systemReserved: { memory: '1Gi' },
    evictionHard,
  };

  test('reach nodeadm, with the eviction signals that were left out', () => {
    const { spec } = JSON.parse(mimeParts(build(linux).userData[0]!)[0]!.body);
    expect(spec.kubelet.config).toEqual(config);
    expect(spec.instance).toEqual({ localStorage: { strategy: 'RAID0' } });
  });

  test('may not reserve more storage than the volume has', () => {
    const group = { kubelet: { systemReserved: { 'ephemeral-storage': '30Gi' } } };
    expect(() => build(group)).toThrow(/volume.sizeGiB.*none of the node's storage.*at least 37 /);
    // 37 GiB, less 10% for eviction, 31 reserved and 1 for the file system, is the first size to leave a whole GiB.
    expect(() => build(group, { volume: { sizeGiB: 36 } })).toThrow(/at least 37 /);
    expect(() => build(group, { volume: { sizeGiB: 37 } })).not.toThrow();
    expect(() => build(group, { volume: { sizeGiB: 50 } })).not.toThrow();
    expect(() => build({ ...linux, ...group })).not.toThrow();
  });

  test('that exceed the local disks are not put down to the volume', () => {
    // An m5d.large has 75 GB.
    const group = { ...linux, kubelet: { systemReserved: { 'ephemeral-storage': '80Gi' } } };
    expect(() => build(group)).toThrow(/none of the node's storage.*larger local disks/);
    expect(() => build(group)).not.toThrow(/sizeGiB/);
  });

  test('reach Bottlerocket', () => {
    const { settings } = parseToml(
      build({ ...linux, os: 'bottlerocket' }).userData[0]!.replace(/^cluster-dns-ip.*/m, ''),
    ) as any;
    expect(settings.kubernetes).toMatchObject({
      'kube-reserved': config.kubeReserved,
      'system-reserved': config.systemReserved,
      'eviction-hard': { ...evictionHard, 'imagefs.available': '15%' },
    });
    const [{ commands }] = Object.values<any>(settings['bootstrap-commands']);
    expect(commands.map((words: string[]) => words.slice(1, 3).join(' '))).toEqual([
      'ephemeral-storage init',
      'ephemeral-storage bind',
    ]);
  });

  test('reach Windows, where each flag is a whole setting', () => {
    expect(build({ os: 'windows', kubelet }).userData[0]).toContain(
      "'--max-pods=9 --kube-reserved=cpu=200m,ephemeral-storage=1Gi,memory=354Mi --system-reserved=memory=1Gi " +
        '--eviction-hard=memory.available<5%,nodefs.available<10% ',
    );
  });

  test("reach Karpenter's class", () => {
    const group = propsFor({ ...linux, kind: 'karpenter', minNodes: 0 }).plan.nodeGroups.workers!;
    expect(nodeClass(group, group.placements[0]!).spec).toMatchObject({
      kubelet: config,
      instanceStorePolicy: 'RAID0',
    });
  });

  test.each(['al2023', 'bottlerocket', 'windows'] as const)('`daemons` and `spareNodes` replace no %s node', (os) => {
    const more = { daemons: { hostNetwork: 4, podNetwork: 1 }, spareNodes: 1 };
    expect(build({ os, ...more }).userData).toEqual(build({ os }).userData);
  });
});

describe('room for the system pods', () => {
  const withSystem = (system: object, rest: object = {}, groups: object = {}) =>
    buildCluster({ nodeGroups: { system: { ...SPEC.nodeGroups.system, ...system }, ...groups }, ...rest });

  test('three DaemonSets fill max-pods 3', () => {
    expect(() => withSystem({ maxPods: 3 })).toThrow(/no room for .*CoreDNS.*0 pod slots.*its 3 DaemonSets/);
  });

  test('two nodes with a slot each hold CoreDNS, but not the autoscaler too', () => {
    expect(() => withSystem({ maxPods: 4 })).toThrow(/no room for CoreDNS/);
    expect(() => withSystem({ maxPods: 4 }, { autoscaler: false })).not.toThrow();
    expect(() => withSystem({ maxPods: 5 })).not.toThrow();
    expect(() => withSystem({ maxPods: 5 }, { daemons: { podNetwork: 1 } })).toThrow(/its 4 DaemonSets/);
  });

  test("the autoscaler's 600 MiB do not fit a t3.micro", () => {
    expect(() => withSystem({ instanceTypes: ['t3.micro'], minNodes: 4 })).toThrow(
      /Cluster Autoscaler \(100m, 600 MiB/,
    );
  });

  test('whoever has lowered the requests is told how to go on, and can', () => {
    const small = { instanceTypes: ['t3.small'] };
    expect(() => withSystem(small, PREFIXES)).toThrow(/add 'no-room-for-pods' to `acknowledge`/);
    expect(() => withSystem(small, { ...PREFIXES, acknowledge: ['no-room-for-pods'] })).not.toThrow();
  });

  test('two t4g.small with max-pods 60 cannot run Karpenter', () => {
    const pool = { pool: { instanceTypes: ['m5.large'], maxNodes: 5, kind: 'karpenter' } };
    const hosts = (maxPods: number) => withSystem({ instanceTypes: ['t4g.small'], maxPods }, PREFIXES, pool);
    expect(() => hosts(60)).toThrow(/1 GiB free.*about 820 MiB.*values.controller.resources.requests/);
    expect(() => hosts(30)).not.toThrow();
  });
});

describe('maxTotalNodes', () => {
  test("is the autoscaler's limit", () => {
    expect(commandOf(buildCluster({ maxTotalNodes: 3 }).tf)).toContain('--max-nodes-total=3');
  });

  test('is a warning where we install no autoscaler, until it is acknowledged', () => {
    const warnings = (rest: object) => warningsOf(buildCluster({ maxTotalNodes: 3, ...rest }).stack);
    expect(warnings({ autoscaler: false })).toEqual([expect.stringContaining('--max-nodes-total=3')]);
    expect(warnings({ autoscaler: false, acknowledge: ['total-nodes-capped'] })).toEqual([]);
    expect(warnings({})).toEqual([]);
  });

  test('a flag may lower that limit, but not lift it', () => {
    const withFlag = (limit: string) => () =>
      buildCluster({ maxTotalNodes: 3, autoscaler: { flags: { 'max-nodes-total': limit } } });
    expect(withFlag('2')).not.toThrow();
    for (const limit of ['4', '0']) expect(withFlag(limit)).toThrow(/flags.max-nodes-total.*maxTotalNodes, 3/);
  });
});

describe('ENABLE_MULTI_NIC', () => {
  const vpcCni = { values: { env: { ENABLE_MULTI_NIC: 'true' } } };
  const withP5 = (maxNodes: number, rest = {}) => {
    const gpu = { instanceTypes: ['p5.48xlarge'], maxNodes, maxUnavailable: 2, zones: ['us-east-1a'] };
    return warningsOf(
      buildCluster({ nodeGroups: { ...SPEC.nodeGroups, gpu }, vpcCni, acknowledge: ['gpu-device-plugin'], ...rest })
        .stack,
    ).filter((text) => text.includes('MULTI_NIC'));
  };

  test('is a warning where further cards hold IPs: 2 on each of 31, on 8 nodes and 2 in an upgrade', () => {
    expect(withP5(8)).toEqual([expect.stringContaining('hold 620 IPs of node-us-east-1a')]);
    expect(withP5(8, { nodeGroups: SPEC.nodeGroups })).toEqual([]);
  });

  test('is an error where those overfill a subnet', () => {
    expect(withP5(120, { vpcCni: {} })).toEqual([]);
    expect(() => withP5(120)).toThrow(/ENABLE_MULTI_NIC.*7,564 IPs of node-us-east-1a/);
  });

  test('is the same error for a group that is added later', () => {
    const { cluster } = buildCluster({ vpcCni, acknowledge: ['gpu-device-plugin'] });
    const gpu = { instanceTypes: ['p5.48xlarge'], maxNodes: 120, maxUnavailable: 2, zones: ['us-east-1a'] };
    expect(() => cluster.addNodeGroup('gpu', gpu)).toThrow(/ENABLE_MULTI_NIC.*7,564 IPs of node-us-east-1a/);
  });
});

test('a warning about user data appears once, however many zones the group has', () => {
  const stack = newStack();
  const userData = ['#!/bin/bash\necho --kube-reserved=cpu=1 >> /etc/eks/kubelet/environment'];
  new NodeGroup(stack, 'Nodes', { ...propsFor(SELF), userData });
  Testing.synth(stack);
  expect(warningsOf(stack)).toEqual([expect.stringMatching(/"workers".*userData\[0\].*`kubelet.kubeReserved`/)]);
});
