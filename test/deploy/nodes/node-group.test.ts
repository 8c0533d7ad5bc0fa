import {
  DescribeAutoScalingGroupsCommand,
  DescribeLifecycleHooksCommand,
  DescribeWarmPoolCommand,
  SetDesiredCapacityCommand,
} from '@aws-sdk/client-auto-scaling';
import { DescribeLaunchTemplatesCommand, DescribeLaunchTemplateVersionsCommand } from '@aws-sdk/client-ec2';
import { DescribeNodegroupCommand, ListNodegroupsCommand, UpdateNodegroupConfigCommand } from '@aws-sdk/client-eks';
import { parse as parseToml } from 'smol-toml';
import { HOSTILE, mimeParts } from '../../support/user-data';
import { runTool, seedCluster, seedVpc, useRig } from '../rig';

jest.setTimeout(600_000);

const rig = useRig();
const main = 'test/deploy/nodes/app.ts';
const BASE = { name: 'nodes', kubernetesVersion: '1.36', zones: ['us-east-1a', 'us-east-1b'] };
const SMALL = { instanceTypes: ['m5.large'], zones: ['us-east-1a'], maxNodes: 4 };
const T = 'k8s.io/cluster-autoscaler/node-template';

// cloud-init reads user data with this parser.
const PYTHON_PARTS = `import email, json, sys
parts = email.message_from_string(sys.stdin.read()).get_payload()
print(json.dumps([part.get_payload(decode=True).decode() for part in parts]))`;

async function userDataOf(group: string) {
  const ec2 = rig.ec2();
  const { LaunchTemplates } = await ec2.send(new DescribeLaunchTemplatesCommand());
  const { LaunchTemplateId } = LaunchTemplates!.find((each) => each.LaunchTemplateName!.startsWith(`nodes-${group}-`))!;
  const { LaunchTemplateVersions } = await ec2.send(new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId }));
  return Buffer.from(LaunchTemplateVersions![0]!.LaunchTemplateData!.UserData!, 'base64').toString();
}

test('groups of each os join a cluster known only as tokens, with their text whole', async () => {
  const subnets = BASE.zones.map((zone, index) => ({ zone, cidr: `10.0.${index * 16}.0/20` }));
  const { subnetIds } = await seedVpc(rig, '10.0.0.0/16', subnets);
  const cluster = await seedCluster(rig, 'nodes', subnetIds);
  const spec = {
    ...BASE,
    network: { subnets: subnets.map((subnet, index) => ({ ...subnet, id: subnetIds[index] })) },
    nodeGroups: {
      managed: { ...SMALL, minNodes: 2, labels: { team: 'data' }, taints: [{ key: 'a', effect: 'PreferNoSchedule' }] },
      warm: { ...SMALL, kind: 'self-managed', warmPool: { size: 2, state: 'hibernated', prePullImages: ['redis'] } },
      rocket: { ...SMALL, kind: 'self-managed', os: 'bottlerocket', capacityType: 'spot' },
      windows: { ...SMALL, os: 'windows' },
    },
  };
  const scripts = [`#!/bin/sh\n${HOSTILE} \${ $<cluster> %{`, `#!/bin/sh\necho é 😀 ${HOSTILE}`];
  const options = {
    warm: { userData: scripts, checkInstanceTypes: true },
    rocket: { userData: [`settings.motd = ${JSON.stringify(`${HOSTILE} <cluster>`)}`] },
    windows: { userData: [`${HOSTILE} <cluster>`] },
  };
  const app = rig.app({
    main,
    env: {
      NODES: JSON.stringify({ spec, options }),
      TF_VAR_name: 'nodes',
      TF_VAR_endpoint: cluster.endpoint!,
      TF_VAR_ca: cluster.certificateAuthority!.data!,
      TF_VAR_cidr: '172.20.0.0/16',
      TF_VAR_group: cluster.resourcesVpcConfig!.clusterSecurityGroupId!,
    },
  });
  await app.deploy();

  const warm = await userDataOf('warm');
  const [config, gate, ...extra] = JSON.parse((await runTool('python', ['-c', PYTHON_PARTS], { input: warm })).stdout);
  expect(JSON.parse(config).spec.cluster).toEqual({
    name: 'nodes',
    apiServerEndpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority!.data,
    cidr: '172.20.0.0/16',
  });
  expect(extra).toEqual([scripts[0]!.replace('<cluster>', 'nodes'), scripts[1]]);
  expect(gate).toContain('"${endpoint%/}/latest/api/token"');
  expect(await runTool('shellcheck', ['-'], { input: gate })).toMatchObject({ code: 0 });
  expect(mimeParts(await userDataOf('managed'))).toHaveLength(1);
  expect(parseToml(await userDataOf('rocket')).settings).toMatchObject({
    motd: `${HOSTILE} nodes`,
    kubernetes: { 'api-server': cluster.endpoint, 'cluster-dns-ip': '172.20.0.10', 'max-pods': 29 },
  });
  expect(await userDataOf('windows')).toContain(`\n${HOSTILE} nodes\n`);
  expect(await userDataOf('windows')).toContain("-DNSClusterIP '172.20.0.10'");

  const [eks, autoScaling] = [rig.eks(), rig.autoScaling()];
  const groups = async () => (await autoScaling.send(new DescribeAutoScalingGroupsCommand())).AutoScalingGroups!;
  const { nodegroups } = await eks.send(new ListNodegroupsCommand({ clusterName: 'nodes' }));
  const managed = { clusterName: 'nodes', nodegroupName: nodegroups!.find((name) => name.includes('-managed-')) };
  const { nodegroup } = await eks.send(new DescribeNodegroupCommand(managed));
  const behind = (await groups()).find(
    (each) => each.AutoScalingGroupName === nodegroup!.resources!.autoScalingGroups![0]!.name,
  )!;
  expect(Object.fromEntries(behind.Tags!.map((tag) => [tag.Key, tag.Value]))).toMatchObject({
    'k8s.io/cluster-autoscaler/nodes': 'owned',
    [`${T}/label/team`]: 'data',
    [`${T}/resources/pods`]: '29',
  });
  const pool = {
    AutoScalingGroupName: (await groups())
      .map((each) => each.AutoScalingGroupName!)
      .find((name) => name.startsWith('nodes-warm-')),
  };
  expect((await autoScaling.send(new DescribeWarmPoolCommand(pool))).WarmPoolConfiguration).toMatchObject({
    MinSize: 2,
    MaxGroupPreparedCapacity: 2,
    PoolState: 'Hibernated',
  });
  const { LifecycleHooks } = await autoScaling.send(new DescribeLifecycleHooksCommand(pool));
  expect(LifecycleHooks!.map((hook) => hook.LifecycleHookName)).toEqual(['eks-headroom-launch']);

  // As the autoscaler would.
  await autoScaling.send(new SetDesiredCapacityCommand({ ...pool, DesiredCapacity: 1 }));
  await eks.send(new UpdateNodegroupConfigCommand({ ...managed, scalingConfig: { desiredSize: 3 } }));
  expect(await app.changes()).toEqual([]);

  await app.destroy();
  expect(await groups()).toEqual([]);
});

describe('the instance type check', () => {
  async function planWith(instanceTypes: string[], instanceTypeFacts = {}) {
    const spec = {
      ...BASE,
      instanceTypeFacts,
      acknowledge: ['gpu-device-plugin'],
      nodeGroups: { system: { ...SMALL, minNodes: 2 }, checked: { ...SMALL, instanceTypes } },
    };
    const app = rig.app({ main, env: { NODES: JSON.stringify({ spec, check: 'checked' }) } });
    await app.synth();
    await app.init();
    const { code, stderr } = await app.terraform(['plan', '-no-color'], undefined, { allowFailure: true });
    return { code, errors: stderr.replace(/\s+/g, ' ') };
  }
  const facts = {
    enis: 3,
    addressesPerEni: 10,
    vcpus: 2,
    memoryMiB: 8192,
    architecture: 'x86_64',
    hypervisor: 'nitro',
  };

  test('counts the default card only, and stops the plan where the facts are wrong', async () => {
    // p4d.24xlarge has 60 interfaces on four cards, and 15 on the default one.
    const wrong = { ...facts, enis: 4, accelerator: { kind: 'nvidia', count: 1 } };
    const { code, errors } = await planWith(['p4d.24xlarge', 'g4dn.xlarge'], { 'g4dn.xlarge': { ...wrong, vcpus: 4 } });
    expect(code).toBe(1);
    expect(errors).toContain('EC2 gives g4dn.xlarge 3 network interfaces on its default card, but the plan counts 4.');
    expect(errors.match(/Error:/g)).toHaveLength(1);
  });

  test('names a type that a zone does not offer', async () => {
    const { code, errors } = await planWith(['m5.large', 'm99.large'], { 'm99.large': facts });
    expect(code).toBe(1);
    expect(errors).toContain('us-east-1a does not offer m99.large.');
  });
});
