import { CreateAddonCommand } from '@aws-sdk/client-eks';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { auditTerraform, type AuditResult } from '../../../lib/audit';
import { planCluster, type ClusterPlan } from '../../../lib/plan';
import { cli } from '../../cli/support';
import { referenceTest } from '../../support/reference';
import { serveKarpenterCharts } from '../karpenter/charts';
import { ROOT, seedCluster, seedRole, seedVpc, useRig } from '../rig';

const rig = useRig();

/** Every number of a plan that does not depend on who made the subnets. */
function numbers({ zones, subnets, cni }: ClusterPlan) {
  return {
    zones,
    targets: cni.targets,
    subnets: subnets
      .filter(({ worstCase, role }) => worstCase > 0 && (role === 'node' || role === 'pod'))
      .map(({ cidr, role, usable, expected, worstCase, prefixBlocks }) => {
        return { cidr, role, usable, expected, worstCase, prefixBlocks };
      })
      .sort((a, b) => String(a.cidr).localeCompare(String(b.cidr))),
  };
}

function expectSameNumbers(audit: AuditResult, own: ClusterPlan) {
  expect(numbers(audit.plan!)).toEqual(numbers(own));
  expect(audit.groups.map(({ name }) => name).sort()).toEqual(Object.keys(own.nodeGroups).sort());
}

const doubts = ({ findings }: AuditResult) =>
  findings.filter(
    ({ code, severity }) => severity === 'error' || /assumed|not-counted|from-zero|simplified/.test(code),
  );

async function planExample(name: string, env: Record<string, string> = {}) {
  const PLAN_FILE = join(rig.directory, `${name}.plan.json`);
  const EXAMPLE = join(ROOT, 'examples', name, 'main.ts');
  const app = rig.app({ main: 'test/deploy/audit/with-plan.ts', env: { EXAMPLE, PLAN_FILE, ...env } });
  // Without the cdktf command, which would only add its own start to each example.
  const output = { ...app.env, CDKTF_OUTDIR: join(app.directory, 'cdktf.out') };
  await rig.run('tsx', [join(__dirname, 'with-plan.ts')], { cwd: app.directory, env: output });
  const json = await app.plan();
  return { audit: auditTerraform(json), own: JSON.parse(readFileSync(PLAN_FILE, 'utf8')) };
}

describe("the plan of each example audits to its spec's numbers", () => {
  const withCluster = readdirSync(join(ROOT, 'examples')).filter(
    (name) => !/^(calculator|existing-stack|karpenter|training)$/.test(name),
  );

  test.each(withCluster)('%s', async (name) => {
    const { audit, own } = await planExample(name, {
      TF_VAR_developer_role_arn: 'arn:aws:iam::123456789012:role/developers',
    });
    expect(doubts(audit)).toEqual([]);
    expect(audit.verdict).toBe('fits');
    expectSameNumbers(audit, own);
  });

  for (const name of ['karpenter', 'training'])
    referenceTest(name, async () => {
      // Terraform fetches charts even to plan.
      const charts = await serveKarpenterCharts(rig.directory);
      const { audit, own } = await planExample(name, {
        KARPENTER_CHARTS: charts.url,
        DEVICE_PLUGIN_CHARTS: charts.url,
      }).finally(charts.close);
      expect(doubts(audit)).toEqual([]);
      expect(audit.verdict).toBe('fits');
      expectSameNumbers(audit, own);
    });

  test('existing-stack', async () => {
    const subnets = [
      { zone: 'us-east-1a', cidr: '172.31.0.0/20' },
      { zone: 'us-east-1b', cidr: '172.31.16.0/21' },
    ];
    const { subnetIds } = await seedVpc(rig, '172.31.0.0/16', subnets);
    await seedCluster(rig, 'shared', subnetIds);
    const addon = { clusterName: 'shared', resolveConflicts: 'OVERWRITE' as const };
    await rig
      .eks()
      .send(new CreateAddonCommand({ ...addon, addonName: 'vpc-cni', addonVersion: 'v1.22.1-eksbuild.1' }));
    await rig.eks().send(new CreateAddonCommand({ ...addon, addonName: 'eks-pod-identity-agent' }));
    const { audit } = await planExample('existing-stack', {
      TF_VAR_subnet_a: subnetIds[0]!,
      TF_VAR_subnet_b: subnetIds[1]!,
    });
    // The example's spec, with the ranges that it knows only as ids.
    const own = planCluster({
      name: 'shared',
      kubernetesVersion: '1.36',
      zones: ['us-east-1a', 'us-east-1b'],
      network: { subnets },
      nodeGroups: { batch: { instanceTypes: ['m6i.large'], minNodes: 2, maxNodes: 100, expectedPods: 6 } },
    });
    expect(doubts(audit)).toEqual([]);
    expect(audit.verdict).toBe('fits');
    expectSameNumbers(audit, own);
  });
});

describe('plain HCL', () => {
  const folder = join(rig.directory, 'hcl');
  let env: Record<string, string>;
  const terraform = async (...args: string[]) => (await rig.run('terraform', args, { cwd: folder, env })).stdout;

  function expectNumbers(audit: AuditResult) {
    // An m5.large at max-pods 20 holds 18 pods and 2 warm addresses on 3 ENIs: 23. Each group adds 2 nodes in an
    // upgrade and 3 stopped ones of one address. A full m5.xlarge holds 4 x 15.
    expect(Object.fromEntries(audit.plan!.subnets.map(({ cidr, worstCase }) => [cidr, worstCase]))).toMatchObject({
      '10.0.0.0/24': 7 * 23 + 3,
      '10.0.1.0/24': 17 * 23 + 3,
      '10.0.16.0/20': 52 * 60,
      '10.0.32.0/20': 52 * 60,
    });
    expect(audit.spec!.cni).toMatchObject({ warmIpTarget: 2, minimumIpTarget: 6 });
    expect(audit.spec!.nodeGroups['api-0']).toMatchObject({ maxPods: 20, conntrack: { tcpEstablishedSeconds: 3600 } });
    expect(audit.spec!.network!.subnets!.filter(({ role }) => role === 'control-plane')).toHaveLength(2);
    expect(audit.findings.filter(({ severity }) => severity === 'error')).toMatchObject([
      // 10 x 23 + 3 of 251.
      {
        code: 'maximum-too-high',
        path: 'aws_autoscaling_group.api[1]',
        message: expect.stringMatching(/needs 394 IPs and has 251.* 8 nodes fit/),
      },
    ]);
    expect(audit.findings.filter(({ code }) => code === 'assumed')).toEqual([]);
    expect(JSON.stringify(audit)).not.toContain('hunter2');
  }

  beforeAll(async () => {
    cpSync(join(__dirname, 'hcl'), folder, { recursive: true });
    const worker = ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly', 'AmazonEKS_CNI_Policy'];
    env = {
      TF_VAR_role_arn: await seedRole(rig, 'plain-cluster', 'eks.amazonaws.com', ['AmazonEKSClusterPolicy']),
      TF_VAR_node_role_arn: await seedRole(rig, 'plain-node', 'ec2.amazonaws.com', worker),
    };
    await terraform('init', '-input=false');
    await terraform('plan', '-input=false', '-out=tfplan');
  });

  test('the plan, where no id is known yet, is followed by its references', async () => {
    const json = await terraform('show', '-json', 'tfplan');
    expectNumbers(auditTerraform(JSON.parse(json)));
  });

  test("Terraform's other outputs are each named for what they are", async () => {
    const audit = async (stdin: string) => (await cli(['audit', '--terraform-plan', '-'], { stdin })).stderr;
    const binary = await cli(['audit', '--terraform-plan', join(folder, 'tfplan')]);
    expect(binary).toMatchObject({ code: 2, stderr: expect.stringContaining('binary plan file') });
    expect(await audit(await terraform('show', 'tfplan'))).toContain('output for people');
    expect(await audit(await terraform('show', '-json'))).toContain('state before the first apply');
  });

  test('the state gives the same numbers', async () => {
    await terraform('apply', '-input=false', '-parallelism=30', 'tfplan');
    const audit = auditTerraform(JSON.parse(await terraform('show', '-json')));
    expectNumbers(audit);
    expect(audit.subnets.map(({ name }) => name)).toEqual(Array(6).fill(expect.stringMatching(/^subnet-/)));
    expect((await cli(['audit', '--terraform-plan', join(folder, 'terraform.tfstate')])).stderr).toContain(
      'raw state file',
    );
  });
});
