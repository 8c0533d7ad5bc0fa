import { NodeGroup } from '../../../lib/constructs/nodes/node-group';
import type { NodeGroupSpec } from '../../../lib/plan';
import { SELF, type Options, propsFor, newStack, synth } from './support';

const many = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`key${index}`, 'x']));

test.each<[Partial<NodeGroupSpec>, Options, RegExp]>([
  [{}, { group: 'worker' }, /^test\/Nodes: .*\n {2}- group: The plan has no node group "worker".*system, workers/],
  [{ kind: 'karpenter', minNodes: 0 }, {}, /Karpenter construct/],
  [{ warmPool: { size: 2 } }, {}, /the plan for cluster "prod" has 1 error/],
  [{}, { subnetIds: {} }, /node-us-east-1a/],
  [{ labels: many(43) }, {}, /54 tags on the Auto Scaling group.*Remove 4 /],
  [{ ...SELF, labels: many(20) }, { tags: many(20) }, /5\d tags on the Auto Scaling group/],
  [{ labels: { [`${'d'.repeat(40)}/${'k'.repeat(42)}`]: 'x' } }, {}, /kkk" is longer than the 128.* by 1\./],
  [{}, { tags: { note: '$(id)' } }, /tags\.note: /],
  [{}, { userData: [`#!/bin/sh\n#${'x'.repeat(16384)}`] }, /userData: The node's user data takes/],
  [
    {},
    { userData: ['a', '#!/bin/sh', 'b'], volume: { sizeGiB: 8 } },
    /sizeGiB: 8.*\n.*userData\[0\].*\n.*userData\[2\]/,
  ],
  [{}, { imageId: 'latest', metadataHopLimit: 0 }, /imageId: "latest".*\n.*metadataHopLimit: 0/],
  [{}, { imageId: 'ami-01', imageVersion: 'v20260714' }, /not both/],
  [{}, { imageVersion: '1.50.0' }, /a release like v20260714/],
  [{}, { windowsImage: '2022-Core' }, /os is al2023/],
  [{ os: 'windows' }, { imageVersion: '1' }, /Pin it by `imageId`/],
  [{ os: 'windows' }, { windowsImage: '2016' as any }, /one of: 2019-Core/],
  [
    { ...SELF, os: 'windows', warmPool: { size: 2, state: 'hibernated' } },
    { windowsImage: '2025-Core' },
    /hibernation/,
  ],
  [{}, { volume: { iops: 10001 } }, /volume\.iops: 10001.* to 10000/],
  [{}, { volume: { throughputMiBps: 751 } }, /throughputMiBps: 751.* to 750/],
  [{}, { extraVolumes: { '/dev/xvda': {} } }, /AMI's own volume/],
  [{}, { extraVolumes: { data: {} } }, /extraVolumes\.data: .*device name/],
  [{}, { tags: { Team: 'a', team: 'b' } }, /one key to IAM/],
  [{}, { tags: { cost: 5 as any } }, /tags\.cost: 5 /],
  [{}, { policyArns: { cni: 'arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy' } }, /policyArns\.cni: It is attached/],
  [{}, { policyArns: { a: 'arn:mine', b: 'arn:mine' } }, /policyArns\.b: It is attached/],
  [{}, { securityGroupIds: ['sg-1', 'web'] }, /securityGroupIds\[1\]: "web"/],
  [{}, { securityGroupIds: Object.keys(many(16)).map((key) => `sg-${key}`) }, /has 17 security groups.*16 at most/],
  [{}, { volume: { sizeGb: 50 } as any }, /volume\.sizeGb: .* mean "sizeGiB"/],
  [{}, { roleArn: 'node' }, /roleArn: "node"/],
  [{}, { roleArn: 'arn:aws:iam::111122223333:role/a', policyArns: { a: 'arn:b' } }, /policyArns: They are for/],
])('refusal %# names its cause', (group, options, message) => {
  expect(() => new NodeGroup(newStack(), 'Nodes', { ...propsFor(group), ...options })).toThrow(message);
});

test.each<[object, string]>([
  [{ extraVolumes: { '/dev/xvdf': 100 } }, 'extraVolumes["/dev/xvdf"]'],
  [{ extraVolumes: { '/dev/xvdf': [100] } }, 'extraVolumes["/dev/xvdf"]'],
  [{ extraVolumes: [{ sizeGiB: 100 }] }, 'extraVolumes'],
  [{ volume: 100 }, 'volume'],
  [{ volume: { sizeGiB: '100' } }, 'volume.sizeGiB'],
  [{ volume: { kmsKeyArn: true } }, 'volume.kmsKeyArn'],
  [{ checkInstanceTypes: 'false' }, 'checkInstanceTypes'],
  [{ securityGroupIds: 'sg-1' }, 'securityGroupIds'],
  [{ userData: '#!/bin/sh' }, 'userData'],
  [{ policyArns: ['arn:mine'] }, 'policyArns'],
  [{ policyArns: { ssm: 'AmazonSSMManagedInstanceCore' } }, 'policyArns.ssm'],
  [{ imageVersion: 1.5 }, 'imageVersion'],
  [{ tags: null }, 'tags'],
  [{ cluster: 'prod' }, 'cluster'],
  [{ userdata: [] }, 'userdata'],
])('plain JavaScript that gives %j is refused at %s, before anything is built', (options, path) => {
  const stack = newStack();
  expect(() => new NodeGroup(stack, 'Nodes', { ...propsFor(), ...options })).toThrow(`1 problem:\n  - ${path}: `);
  expect(synth(stack).json.resource).toBeUndefined();
});
