import { Release } from '@cdktf/provider-helm/lib/release';
import { KarpenterController, KarpenterGroup } from '../../../lib';
import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { IamRole } from '@cdktf/provider-aws/lib/iam-role';
import { TerraformVariable } from 'cdktf';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { extendPlan } from '../../../lib/plan/changes/open-plan';
import { planCluster } from '../../../lib/plan/plan-cluster';
import type { ClusterSpec, NodeOs } from '../../../lib/plan/spec/cluster-spec';
import {
  system,
  workers,
  SPEC,
  cluster,
  type Props,
  build,
  all,
  release,
  local,
  classSpec,
  outliving,
} from './support';

describe('groups', () => {
  test('on an existing Karpenter make pools and node roles alone', () => {
    const json = build({ nodeGroups: { workers } }, { existingController: { roleName: 'theirs' } }).synth();
    expect(all(json, 'helm_release').map(({ name }) => name)).toEqual(['eks-headroom-workers']);
    expect(all(json, 'aws_sqs_queue')).toEqual([]);
    expect(all(json, 'aws_iam_role')).toHaveLength(1);
    expect(all(json, 'aws_iam_role_policy')).toMatchObject([{ role: 'theirs' }]);
    expect(all(build({}, { existingController: {} }).synth(), 'aws_iam_role_policy')).toEqual([]);
  });

  test('added later get their own role, which the controller may pass, and change no other pool', () => {
    const spec: ClusterSpec = { ...SPEC, nodeGroups: { system, workers: { ...workers, os: 'windows' } } };
    const { karpenter, synth } = build(spec);
    const before = synth();
    const plan = extendPlan(spec, [['linux', workers]]);
    expect(karpenter._addGroup(plan, 'linux').poolNames).toEqual(['linux-pods29']);
    const json = synth();
    expect(release(json, 'eks-headroom-workers')).toEqual(release(before, 'eks-headroom-workers'));
    const entries = all(json, 'aws_eks_access_entry');
    expect(entries.map(({ type }) => type).sort()).toEqual(['EC2_LINUX', 'EC2_WINDOWS']);
    const { policy } = all(json, 'aws_iam_role_policy').find((each) => each.policy.includes('iam:PassRole'));
    expect(JSON.parse(policy).Statement[0].Resource.sort()).toEqual(entries.map((each) => each.principal_arn).sort());
  });

  test('launch into their node subnets only, never a pod subnet', () => {
    const pods = SPEC.zones.map((zone, at) => ({
      zone,
      cidr: `100.64.${at * 64}.0/18`,
      id: `subnet-p${at}`,
      role: 'pod' as const,
    }));
    const network = { subnets: [...pods, ...SPEC.network!.subnets!] };
    const nodeGroups = { system, workers, zonal: { ...workers, zones: ['us-east-1b'] } };
    const json = build({ network, cni: { customNetworking: true }, nodeGroups }).synth();
    expect(classSpec(json).subnetSelectorTerms).toEqual([{ id: 'subnet-a' }, { id: 'subnet-b' }]);
    expect(classSpec(json, 'zonal').subnetSelectorTerms).toEqual([{ id: 'subnet-b' }]);
    expect(local(json, release(json, 'karpenter').values[0]).settings.reservedENIs).toBe('1');
  });

  test('wait for the check of subnets that are known only as tokens', () => {
    // Ten nodes and two in surge, of 30 addresses each.
    const { synth } = build({}, (stack) => {
      const id = (zone: string) => new TerraformVariable(stack, zone, {}).stringValue;
      return {
        plan: planCluster({
          ...SPEC,
          nodeGroups: { workers },
          network: { subnets: SPEC.zones.map((zone) => ({ zone, id: id(zone) })) },
        }),
      };
    });
    const json = synth();
    const [id, check] = Object.entries<any>(json.resource.terraform_data).find(([name]) => name.includes('Subnets'))!;
    expect(JSON.stringify(check.lifecycle.precondition)).toContain('needs 360 addresses');
    expect(release(json, 'eks-headroom-workers').depends_on).toContain(`terraform_data.${id}`);
  });

  test('have IMDSv2 at one hop and encrypted volumes', () => {
    const spec = classSpec(build({ nodeGroups: { system, workers: { ...workers, os: 'bottlerocket' } } }).synth());
    expect(spec.metadataOptions).toMatchObject({ httpTokens: 'required', httpPutResponseHopLimit: 1 });
    expect(spec.securityGroupSelectorTerms).toEqual([{ id: 'sg-1' }]);
    expect(spec.blockDeviceMappings).toMatchObject([
      { deviceName: '/dev/xvda', ebs: { encrypted: true } },
      { deviceName: '/dev/xvdb', ebs: { encrypted: true, volumeSize: '20Gi' } },
    ]);
  });

  test('may mix architectures, but not under one image id', () => {
    const nodeGroups = { system, workers: { ...workers, instanceTypes: ['m5.large', 'm7g.xlarge'] } };
    const pinned = (options: object) => () => build({ nodeGroups }, { groupOptions: { workers: options } }).synth();
    expect(pinned({ imageId: 'ami-1' })).toThrow('x86_64 and arm64 types');
    expect(classSpec(pinned({ imageVersion: 'v20260714' })()).amiSelectorTerms).toEqual([
      { alias: 'al2023@v20260714' },
    ]);
  });

  test('follow a provider alias, tags and dependencies', () => {
    const { synth } = build({}, (stack) => ({
      provider: new AwsProvider(stack, 'other', { alias: 'other', region: 'us-east-1' }),
      dependsOn: [new IamRole(stack, 'First', { assumeRolePolicy: '{}' })],
      tags: { team: 'a' },
    }));
    const json = synth();
    delete json.resource.aws_iam_role.First;
    const aws = Object.keys(json.resource).flatMap((type) => (type.startsWith('aws_') ? all(json, type) : []));
    expect(new Set(aws.map((each) => each.provider))).toEqual(new Set(['aws.other']));
    for (const each of all(json, 'helm_release')) expect(each.depends_on).toContain('aws_iam_role.First');
    expect(classSpec(json).tags).toEqual({ team: 'a' });
  });
});

test.each<[NodeOs, object, object]>([
  ['al2023', {}, { amiFamily: 'AL2023', id: expect.stringContaining('KeptImage-x86_64') }],
  ['al2023', { imageVersion: 'v20260714' }, { alias: 'al2023@v20260714' }],
  ['bottlerocket', { imageVersion: '1.50.0' }, { alias: 'bottlerocket@v1.50.0' }],
  ['bottlerocket', { imageId: 'ami-1' }, { amiFamily: 'Bottlerocket', id: 'ami-1' }],
  ['windows', {}, { alias: 'windows2022@latest' }],
  [
    'windows',
    { windowsImage: '2019-Full' },
    {
      amiFamily: 'Windows2019',
      ssmParameter: '/aws/service/ami-windows-latest/Windows_Server-2019-English-Full-EKS_Optimized-1.36/image_id',
    },
  ],
])('the image of %s with %j', (os, options, expected) => {
  const json = build(
    { nodeGroups: { system, workers: { ...workers, os } } },
    { groupOptions: { workers: options } },
  ).synth();
  const { amiFamily, amiSelectorTerms } = classSpec(json);
  expect(amiSelectorTerms.map((term: object) => ({ amiFamily, ...term }))).toEqual([expected]);
});

test.each<[Props, string]>([
  [{ controller: { isolatedVpc: 'false' as any } }, 'controller.isolatedVpc: '],
  [{ controller: { values: 'logLevel: debug' as any } }, 'controller.values: '],
  [{ existingController: 'role' as any }, 'existingController: '],
  [{ groupOptions: { workers: { extraVolumes: { xvdf: 100 as any } } } }, 'extraVolumes.xvdf: 100'],
  [{ controller: {}, existingController: {} }, 'Give one of them'],
  [{ controller: { version: '1.12.3' } }, '1.13.0 or later'],
  [{ controller: { version: 'latest' } }, 'Give a full version'],
  [{ controller: { isolatedVpc: true } }, 'controller.imageRepository: '],
  [{ groupOptions: { worker: {} } }, 'no node group "worker"'],
  [{ groupOptions: { system: {} } }, 'group "system" is managed'],
  [{ groupOptions: { workers: { consolidateAfterSeconds: 1.5 } } }, 'workers.consolidateAfterSeconds: 1.5'],
  [{ groupOptions: { workers: { consolidationPolicy: 'Never' as any } } }, 'consolidationPolicy: "Never"'],
  [{ groupOptions: { workers: { imageVersion: 'new' } } }, 'imageVersion: "new"'],
  [{ groupOptions: { workers: { volume: { sizeGiB: 59001 } } } }, 'up to 59000'],
  [{ groupOptions: { workers: { extraVolumes: { '/dev/xvdf': { sizeGiB: 60000 } } } } }, 'up to 59000'],
  [{ groupOptions: { workers: { userData: ['echo'] } } }, 'groupOptions.workers.userData[0]'],
  [
    {
      plan: planCluster({
        ...SPEC,
        nodeGroups: {
          system,
          workers: {
            ...workers,
            labels: Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`l${index}`, ''])),
          },
        },
      }),
    },
    'room for 99 labels',
  ],
  [{ tags: { 'kubernetes.io/cluster/prod': 'owned' } }, 'Karpenter sets the tag'],
  [{ plan: planCluster({ ...SPEC, nodeGroups: { system, workers: { ...workers, maxNodes: 600 } } }) }, 'the plan for'],
])('refuses bad input, case %#', (props, message) => {
  expect(() => build({}, props)).toThrow(message);
});

test('says what to install when the Helm bindings are missing', () => {
  const path = '@cdktf/provider-helm/lib/provider';
  jest.doMock(path, () => {
    throw Object.assign(new Error(`Cannot find module '${path}'`), { code: 'MODULE_NOT_FOUND' });
  });
  expect(() => build()).toThrow('stack/K: Karpenter is installed through the Helm provider');
  jest.dontMock(path);
});

test('keeps the Helm bindings out of every declaration that a user loads', () => {
  const folder = join(__dirname, '../../../lib/constructs');
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const helm = join('karpenter', 'helm.ts');
  expect(files.filter((file) => read(file).includes("'@cdktf/provider-helm"))).toEqual([helm]);
  // A declaration file keeps an import only for the types that it names.
  expect(new Set(read(helm).match(/^export \w+/gm))).toEqual(new Set(['export function']));
});

test('its parts can be built alone, and joined by the caller', () => {
  const { stack, karpenter, synth } = build({ nodeGroups: { system } }, { existingController: {} });
  const shared = { plan: planCluster(SPEC), cluster, helmProvider: karpenter.helmProvider };
  const controller = new KarpenterController(stack, 'Controller', shared);
  const group = new KarpenterGroup(stack, 'Workers', { ...shared, group: 'workers', dependsOn: [controller.release] });
  group.release.timeout = 60;
  const json = synth();
  expect(group.release).toBeInstanceOf(Release);
  expect(release(json, 'eks-headroom-workers')).toMatchObject({
    timeout: 60,
    chart: expect.stringMatching(/^\.\/assets/),
  });
  expect(outliving(json, release(json, 'eks-headroom-workers'))).toContain('karpenter');
});
