import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformStack, Testing } from 'cdktf';
import { SizedCluster } from '../../lib';
import { build, SPEC, synth, warningsOf } from './support';

const KEY = 'arn:aws:kms:us-east-1:111122223333:key/k';
const SSM = 'arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore';
const nodeDefaults = { volume: { kmsKeyArn: KEY }, policyArns: { ssm: SSM }, userData: ['#!/bin/sh\nharden'] };
const own = {
  volume: { sizeGiB: 200 },
  policyArns: { models: 'arn:aws:iam::111122223333:policy/models' },
  userData: ['#!/bin/sh\nwarm-up'],
};
const group = (more: object) => ({ instanceTypes: ['m5.large'], maxNodes: 4, ...more });

function systemWith(options: object) {
  const { tf } = build({ nodeDefaults, nodeOptions: { system: options } });
  return {
    ebs: tf.one('aws_launch_template').block_device_mappings[0].ebs,
    ssm: tf.addresses('aws_iam_role_policy_attachment', (each) => each.policy_arn === SSM),
    scripts: JSON.stringify(tf.json.locals).match(/harden|warm-up/g),
  };
}

describe("a group's options", () => {
  test('add to the defaults', () => {
    expect(systemWith(own)).toMatchObject({
      ebs: { kms_key_id: KEY, volume_size: 200 },
      ssm: [expect.any(String)],
      scripts: ['harden', 'warm-up'],
    });
  });

  test('replace them with extendDefaults: false', () => {
    const { ebs, ...rest } = systemWith({ ...own, extendDefaults: false });
    expect(ebs.kms_key_id).toBeUndefined();
    expect(rest).toEqual({ ssm: [], scripts: ['warm-up'] });
  });

  test('that repeat the defaults give the same nodes either way', () => {
    const repeating = { policyArns: { other: SSM }, userData: [...own.userData, ...nodeDefaults.userData] };
    expect(systemWith(repeating)).toEqual(systemWith({ ...repeating, extendDefaults: false }));
  });

  test("keep an extra volume's key, the security groups, and a default that they leave undefined", () => {
    const { cluster, stack } = build({
      nodeDefaults: {
        imageId: 'ami-0abc',
        securityGroupIds: ['sg-a'],
        extraVolumes: { '/dev/xvdf': { kmsKeyArn: KEY } },
      },
    });
    const options = { imageId: undefined, securityGroupIds: ['sg-b'], extraVolumes: { '/dev/xvdf': { sizeGiB: 500 } } };
    cluster.addNodeGroup('added', group({}), options);
    expect(synth(stack).one('aws_launch_template', ({ name }) => name.includes('added'))).toMatchObject({
      image_id: 'ami-0abc',
      block_device_mappings: [{}, { ebs: { volume_size: 500, kms_key_id: KEY } }],
      network_interfaces: [{ security_groups: [expect.any(String), 'sg-a', 'sg-b'] }],
    });
  });

  test.each([
    ['windows', 'Write-Host a'],
    ['bottlerocket', '[settings]\nmotd = "a"'],
  ])('are refused on %s beside a default script for AL2023, with the way out', (os, script) => {
    const nodeGroups = { ...SPEC.nodeGroups, other: group({ os }) };
    const attempt = (more: object) => () =>
      build({ nodeGroups, nodeDefaults, nodeOptions: { other: { userData: [script], ...more } } });
    expect(attempt({})).toThrow(/nodeDefaults.userData\[0\]: For group "other"[^]*`extendDefaults: false`/);
    expect(attempt({ extendDefaults: false })).not.toThrow();
  });

  test('have a problem at the place where it was written', () => {
    const nodeOptions = { system: { userData: ['not a script'] } };
    expect(() => build({ nodeDefaults, nodeOptions })).toThrow('nodeOptions.system.userData[0]: It is not one script');
  });
});

test('node repair in the defaults reaches managed Linux groups, and is refused on any other', () => {
  const others = {
    own: group({ kind: 'self-managed' }),
    win: group({ os: 'windows' }),
    pool: group({ kind: 'karpenter' }),
  };
  const nodeGroups = { ...SPEC.nodeGroups, ...others };
  const { tf } = build({ nodeGroups, nodeDefaults: { nodeRepair: true } });
  const repaired = tf.all('aws_eks_node_group').filter((each) => each.node_repair_config?.enabled);
  expect(repaired.map(({ tags }) => tags['eks-headroom/group'])).toEqual(['system', 'system']);
  const nodeOptions = Object.fromEntries(Object.keys(others).map((name) => [name, { nodeRepair: true }]));
  expect(() => build({ nodeGroups, nodeOptions })).toThrow(
    /3 problems[^]*nodeOptions.pool.nodeRepair: EKS repairs only/,
  );
});

test("the provider's default_tags get one warning, until they are in `tags` too", () => {
  const warnings = (tags: Record<string, string>) => {
    const stack = new TerraformStack(Testing.app(), 'test');
    new SizedCluster(stack, 'Eks', {
      ...SPEC,
      tags,
      nodeGroups: { ...SPEC.nodeGroups, pool: group({ kind: 'karpenter' }) },
    });
    new AwsProvider(stack, 'aws', { region: 'us-east-1', defaultTags: [{ tags: { team: 'a', cost: 'b' } }] });
    return warningsOf(stack, 'default_tags');
  };
  expect(warnings({ team: 'a' })).toEqual([expect.stringContaining('default_tags (cost) do not reach')]);
  expect(warnings({ team: 'a', cost: 'b' })).toEqual([]);
});
