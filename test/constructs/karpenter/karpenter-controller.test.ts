import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformStack, Testing } from 'cdktf';
import { parse } from 'yaml';
import { SizedCluster } from '../../../lib/constructs/sized-cluster';
import { planCluster } from '../../../lib/plan/plan-cluster';
import type { NodeGroupSpec } from '../../../lib/plan/spec/cluster-spec';
import { readReference, referenceTest } from '../../support/reference';
import { system, workers, SPEC, build, all, release, local, outliving } from './support';

describe('the controller', () => {
  const isolated = { isolatedVpc: true, imageRepository: 'mirror.example.com/karpenter' };

  referenceTest("is given only values that its chart has, each of the chart's own type", () => {
    const json = build({}, { controller: isolated }).synth();
    const strays = (ours: any, theirs: any, path: string): string[] => {
      if (typeof ours !== typeof theirs || Array.isArray(ours) !== Array.isArray(theirs)) return [path];
      // An empty map or list in the chart takes any content.
      if (typeof ours !== 'object' || Object.keys(theirs).length === 0) return [];
      return Object.keys(ours).flatMap((key) => strays(ours[key], theirs[key], `${path}.${key}`));
    };
    const chart = parse(readReference('karpenter-chart-values.yaml'));
    const values = local(json, release(json, 'karpenter').values[0]);
    expect(values.controller.image).toEqual({ repository: isolated.imageRepository });
    expect(strays(values, chart, '')).toEqual([]);
    expect(strays({ settings: { reservedENIs: 1, isolatedVpc: true } }, chart, '')).toHaveLength(2);
  });

  test('comes with its CRDs from one repository, at one version', () => {
    const source = { repository: 'oci://mirror.example.com/charts', version: '1.13.1' };
    const json = build({}, { controller: { ...source, values: { logLevel: '${debug}' } } }).synth();
    expect(release(json, 'karpenter-crd-eks-headroom')).toMatchObject(source);
    expect(release(json, 'karpenter')).toMatchObject({ ...source, skip_crds: true, namespace: 'kube-system' });
    expect(local(json, release(json, 'karpenter').values.at(-1))).toEqual({ logLevel: '$${debug}' });
  });

  test('is isolated in a cluster with no NAT gateway, and has the endpoints that it calls', () => {
    const stack = new TerraformStack(Testing.app(), 'stack');
    new AwsProvider(stack, 'aws', { region: 'us-east-1' });
    const karpenter = { controller: { imageRepository: isolated.imageRepository } };
    new SizedCluster(stack, 'Eks', {
      ...SPEC,
      network: {},
      vpc: { natGateways: 'none' },
      autoscaler: false,
      karpenter,
    });
    const json = JSON.parse(Testing.synth(stack));
    expect(local(json, release(json, 'karpenter').values[0]).settings.isolatedVPC).toBe(true);
    expect(outliving(json, release(json, 'karpenter'))).toContain('aws_vpc_endpoint');
    const services = JSON.stringify([json.data.aws_vpc_endpoint_service, all(json, 'aws_vpc_endpoint')]);
    for (const name of ['ec2', 'eks', 'eks-auth', 'sqs', 'ssm']) expect(services).toMatch(new RegExp(`[."]${name}"`));
  });

  test('hears of all five kinds of interruption through an encrypted queue', () => {
    const json = build().synth();
    expect(all(json, 'aws_cloudwatch_event_rule').map((rule) => JSON.parse(rule.event_pattern))).toEqual(
      expect.arrayContaining([
        { source: ['aws.health'], 'detail-type': ['AWS Health Event'] },
        { source: ['aws.ec2'], 'detail-type': ['EC2 Spot Instance Interruption Warning'] },
        { source: ['aws.ec2'], 'detail-type': ['EC2 Instance Rebalance Recommendation'] },
        { source: ['aws.ec2'], 'detail-type': ['EC2 Instance State-change Notification'] },
        { source: ['aws.ec2'], 'detail-type': ['EC2 Capacity Reservation Instance Interruption Warning'] },
      ]),
    );
    expect(all(json, 'aws_cloudwatch_event_target')).toHaveLength(5);
    expect(all(json, 'aws_sqs_queue')).toMatchObject([
      { sqs_managed_sse_enabled: true, message_retention_seconds: 300 },
    ]);
    expect(local(json, release(json, 'karpenter').values[0]).settings.interruptionQueue).toMatch(
      /aws_sqs_queue.*\.name\}/,
    );
  });

  test("keeps names inside AWS's and Helm's limits for the longest cluster and group", () => {
    const group = 'g'.repeat(40);
    const json = build({ name: 'c'.repeat(100), nodeGroups: { system, [group]: workers } }).synth();
    const prefixes = Object.keys(json.resource).flatMap((type) =>
      all(json, type).flatMap((each) => each.name_prefix ?? []),
    );
    expect(prefixes).toHaveLength(10);
    expect(Math.max(...prefixes.map((prefix) => prefix.length))).toBeLessThanOrEqual(38);
    expect(Math.max(...all(json, 'helm_release').map(({ name }) => name.length))).toBeLessThanOrEqual(53);
  });

  test.each<[string, Partial<NodeGroupSpec>, number]>([
    ['one node', { minNodes: 1 }, 1],
    ['Windows', { os: 'windows' }, 0],
    ['one vCPU', { instanceTypes: ['m7g.medium'] }, 0],
    ['1 GiB', { instanceTypes: ['t3.micro'] }, 0],
    ['a taint', { taints: [{ key: 'dedicated', effect: 'NoSchedule' }] }, 0],
  ])('refuses a static group that cannot hold both replicas: %s', (_, change, hosts) => {
    const plan = {
      ...planCluster({ ...SPEC, nodeGroups: { system: { ...system, ...change }, workers } }),
      findings: [],
    };
    expect(() => build({}, { plan })).toThrow(`the plan keeps ${hosts}. Add a managed or self-managed Linux group`);
  });

  test('accepts small nodes once its requests are lowered', () => {
    const nodeGroups = { system: { ...system, instanceTypes: ['m7g.medium'] }, workers };
    const values = { controller: { resources: { requests: { cpu: '250m' } } } };
    expect(build({ nodeGroups }, { controller: { values } }).karpenter.controller).toBeDefined();
  });

  test('warns of a Kubernetes version that the default release does not support', () => {
    const warnings = (kubernetesVersion: string, version?: string) =>
      build({ kubernetesVersion }, { controller: { version } }).karpenter.controller!.node.metadata.map((m) => m.data);
    expect(warnings('1.37')).toEqual([expect.stringContaining('up to 1.36, not 1.37')]);
    expect([warnings('1.36'), warnings('1.37', '1.15.0')]).toEqual([[], []]);
  });

  test('accepts the taint that its chart tolerates', () => {
    const taints = [{ key: 'CriticalAddonsOnly', effect: 'NoSchedule' }] as const;
    expect(build({ nodeGroups: { system: { ...system, taints }, workers } }).karpenter.controller).toBeDefined();
  });

  test("only warns where the plan holds none of an existing cluster's own nodes", () => {
    const { karpenter } = build({ nodeGroups: { workers } });
    expect(karpenter.controller!.node.metadata[0]!.data).toContain('minNodes: 2');
  });
});
