// The rule for what is unknown or not counted. A full m5.large holds 30 IPs, a full m5.xlarge 60.
import fc from 'fast-check';
import { auditTerraform } from '../../lib/audit';
import { referencePath, referenceTest } from '../support/reference';
import {
  audit,
  nodePool,
  problems,
  sized,
  smallSubnets,
  tfAddon,
  tfCluster,
  tfGroup,
  tfSubnet,
  withCode,
} from './fixtures';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

describe('a list of subnets that may be sliced', () => {
  const listed = (max: number, references = ['aws_subnet.private']) =>
    audit({ ...smallSubnets, 'aws_eks_node_group.web': sized(max, {}, { subnet_ids: references }) });

  test('fits, is not checked, or does not fit, as all, some or none of its readings do', () => {
    // A /24 less the control plane's 6 holds 8 nodes, 2 of them for an upgrade.
    expect([6, 7, 12, 13].map((max) => listed(max).verdict)).toEqual([
      'fits',
      'not-checked',
      'not-checked',
      'does-not-fit',
    ]);
    expect(problems(listed(6))).toEqual([]);
  });

  test('is one finding, each of whose fixes clears it', () => {
    expect(problems(listed(12))).toMatchObject([
      {
        code: 'not-checked',
        message: expect.stringContaining('needs 420 IPs and has 251'),
        fix: expect.stringMatching(/one by one.*max_size to 6,/),
      },
    ]);
    expect(listed(12, ['aws_subnet.private[0].id', 'aws_subnet.private[1].id']).verdict).toBe('fits');
  });

  test('includes a condition between subnets', () => {
    const subnet_ids = ['var.first', 'aws_subnet.private[0].id', 'aws_subnet.private[1].id'];
    const blocks = { ...smallSubnets, 'aws_eks_node_group.web': sized(12, {}, { subnet_ids }) };
    expect(auditTerraform(tfCluster(blocks, { variables: { first: { value: true } } })).verdict).toBe('not-checked');
  });

  test('is "Fits" exactly where every choice for every group fits', () => {
    const choices = [[0], [1], [2], [0, 1], [0, 2], [1, 2], [0, 1, 2]];
    const property = fc.property(
      fc.array(fc.integer({ min: 22, max: 25 }), { minLength: 3, maxLength: 3 }),
      fc.tuple(fc.integer({ min: 1, max: 25 }), fc.integer({ min: 1, max: 25 })),
      (lengths, sizes) => {
        const ips = (max: number, zones: number[], zone: number) =>
          zones.includes(zone) ? (Math.ceil(max / zones.length) + 2) * 30 : 0;
        const fits = choices.flatMap((a) =>
          choices.map((b) =>
            lengths.every(
              (length, zone) =>
                ips(sizes[0], a, zone) + ips(sizes[1], b, zone) + (zone < 2 ? 6 : 0) <= 2 ** (32 - length) - 5,
            ),
          ),
        );
        const subnets = lengths.map((length, zone) => [
          `aws_subnet.private[${zone}]`,
          tfSubnet('abc'[zone]!, `10.0.${zone * 4}.0/${length}`),
        ]);
        const [web, api] = sizes.map((max, index) =>
          sized(max, { node_group_name: `g${index}` }, { subnet_ids: ['aws_subnet.private'] }),
        );
        const { verdict } = audit({
          ...Object.fromEntries(subnets),
          'aws_eks_node_group.web': web,
          'aws_eks_node_group.api': api,
        });
        expect(verdict === 'fits').toBe(fits.every(Boolean));
        if (!fits.some(Boolean)) expect(verdict).toBe('does-not-fit');
        // Where both groups have every subnet.
        if (fits.at(-1)) expect(verdict).not.toBe('does-not-fit');
      },
    );
    fc.assert(property, { seed: 16, numRuns: 60 });
  });
});

describe("the CNI's settings", () => {
  const unknownValues = (length: number) => ({
    'aws_subnet.pods[0]': tfSubnet('a', `100.64.0.0/${length}`),
    'aws_subnet.pods[1]': tfSubnet('b', `100.64.64.0/${length}`),
    'aws_eks_node_group.web': sized(6),
    'aws_eks_addon.cni': { values: { addon_name: 'vpc-cni' }, unknown: { configuration_values: ['aws_subnet.pods'] } },
  });

  test('may turn prefixes on where they are unknown until apply', () => {
    // 5 nodes of 7 prefixes and one ENI.
    expect(problems(audit(unknownValues(24)))).toMatchObject([
      { path: 'aws_eks_addon.cni', message: expect.stringContaining('needs 565 IPs and has 251') },
    ]);
    expect(problems(audit(unknownValues(18)))).toEqual([]);
  });

  test("are settled by aws-node's DaemonSet", () => {
    const env = [{ name: 'AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG', value: 'true' }];
    const object = {
      kind: 'DaemonSet',
      metadata: { name: 'aws-node' },
      spec: { template: { spec: { containers: [{ name: 'aws-node', image: 'amazon-k8s-cni:v1.22.1', env }] } } },
    };
    expect(auditTerraform(tfCluster(unknownValues(24)), { manifests: [{ object, source: 'a.yaml' }] }).verdict).toBe(
      'fits',
    );
  });

  test('are unknown for a cluster that is made elsewhere', () => {
    const elsewhere = { 'aws_eks_cluster.main': undefined, 'aws_eks_addon.cni': undefined };
    expect([10, 100].map((max) => audit({ ...elsewhere, 'aws_eks_node_group.web': sized(max) }).verdict)).toEqual([
      'fits',
      'not-checked',
    ]);
  });

  test('with nodes and ENIConfigs cut from one list fit under every reading', () => {
    const result = audit({
      'aws_subnet.private[2]': tfSubnet('a', '10.0.32.0/20'),
      'aws_subnet.private[3]': tfSubnet('b', '10.0.48.0/20'),
      'aws_eks_node_group.web': tfGroup({}, { subnet_ids: ['aws_subnet.private'] }),
      'aws_eks_addon.cni': tfAddon({ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }),
      'kubectl_manifest.eni_config': { unknown: { yaml_body: ['aws_subnet.private'] } },
    });
    expect(problems(result)).toEqual([]);
    expect(result.subnets.map(({ worstCase }) => worstCase)).toEqual([7, 7, 7 * 20, 7 * 20]);
  });
});

test("IPs in use that may be the cluster's own are not held against it, nor overlooked", () => {
  const verdict = (ipsInUse: number, cluster = {}) => {
    const subnet = {
      ref: 'subnet-0a',
      id: 'subnet-0a',
      zone: 'us-east-1a',
      cidr: '10.9.0.0/23',
      tags: {},
      prefixReservations: [],
      ipsInUse,
    };
    const json = tfCluster({ 'aws_eks_node_group.web': tfGroup({ subnet_ids: ['subnet-0a'] }), ...cluster });
    return auditTerraform(json, { subnets: [subnet] }).verdict;
  };
  const isNew = { 'aws_eks_cluster.main': { values: { name: 'prod' }, unknown: { arn: [] } } };
  // 12 nodes take 360 of 507.
  expect([verdict(100), verdict(300), verdict(300, isNew)]).toEqual(['fits', 'not-checked', 'does-not-fit']);
});

describe('what is not counted', () => {
  test.each([
    ['a role', { 'aws_iam_role.controller': { values: { name: 'KarpenterController-prod' } } }],
    ['a chart', { 'helm_release.k': { values: { chart: 'oci://public.ecr.aws/karpenter/karpenter' } } }],
    [
      'a tag',
      {
        'aws_ec2_tag.k': {
          values: { key: 'karpenter.sh/discovery', value: 'prod' },
          unknown: { resource_id: ['aws_subnet.private'] },
        },
      },
    ],
    ['an unreadable pool', { 'kubectl_manifest.node_pool': { unknown: { yaml_body: ['aws_iam_role.node.name'] } } }],
    ['Auto Mode', { 'aws_eks_cluster.main': { values: { name: 'prod', compute_config: [{ enabled: true }] } } }],
    ['a pool without a limit', nodePool({})],
  ])('%s rules out "Fits", and is told the room', (_, blocks) => {
    const result = audit(blocks);
    // Each /20 has 4,091 - 6 - 210 left.
    expect(result.verdict).toBe('not-checked');
    expect(problems(result)).toMatchObject([
      {
        code: 'not-counted',
        severity: 'error',
        message: expect.stringContaining('room for 128 nodes of m5.xlarge at 60 IPs each, 64 of them'),
      },
    ]);
  });

  test('the limit that a pool without one is told makes it fit', () => {
    // 58 nodes, and 6 on their way out.
    expect(withCode(audit(nodePool({})), 'not-counted')[0]!.fix).toMatch(/^Set its limits.cpu to 232, /);
    expect([232, 236].map((cpu) => audit(nodePool({ limits: { cpu } })).verdict)).toEqual(['fits', 'does-not-fit']);
  });

  test('pools given as manifests take the place of those that are elsewhere', () => {
    const manifests = Object.values(nodePool({ limits: { cpu: 40 } })).flatMap(({ values }: any) =>
      values.manifest ? { object: { kind: 'List', items: [values.manifest] }, source: 'pools.json' } : [],
    );
    const tagged = { ...nodePool({}), 'kubernetes_manifest.pool': undefined, 'kubernetes_manifest.class': undefined };
    expect([{}, { manifests }].map((options) => auditTerraform(tfCluster(tagged), options).verdict)).toEqual([
      'not-checked',
      'fits',
    ]);
  });

  test("a node class that is unknown until apply may select any of the file's subnets", () => {
    const blocks = {
      ...nodePool({ limits: { cpu: 40 } }),
      'kubernetes_manifest.class': undefined,
      'kubectl_manifest.node_class': { unknown: { yaml_body: ['aws_iam_role.node.name'] } },
    };
    expect(problems(audit(blocks))).toEqual([]);
    expect(problems(audit({ ...blocks, 'aws_subnet.other': tfSubnet('c', '10.0.64.0/24') }))).toMatchObject([
      {
        code: 'not-checked',
        message: expect.stringMatching(/kubectl_manifest.node_class.*aws_subnet.other needs 660 IPs/),
      },
    ]);
    expect(problems(audit({ ...blocks, 'kubectl_manifest.node_class': undefined }))).toMatchObject([
      { code: 'not-checked', message: expect.stringContaining('"all" is not in the input') },
    ]);
  });
});

describe('public configurations', () => {
  const read = (name: string) =>
    auditTerraform(JSON.parse(gunzipSync(readFileSync(referencePath(`terraform-plans/${name}.json.gz`))).toString()));

  referenceTest('that fit say so, with no warning', () => {
    const results = ['learn', 'customnet', 'cloudposse', 'mng-ipv6'].map((name) => read(`public/${name}`));
    expect(results.map(({ verdict }) => verdict)).toEqual(Array(4).fill('fits'));
    expect(results.flatMap(problems)).toEqual([]);
    const [learn, customnet, cloudposse, ipv6] = results;
    expect(learn!.subnets[0]).toMatchObject({ worstCase: 72, usable: 251 });
    expect(customnet!.subnets.filter(({ role }) => role === 'pod')).toMatchObject(
      Array(3).fill({ worstCase: 339, usable: 16_379 }),
    );
    expect(cloudposse!.groups).toHaveLength(2);
    expect(ipv6!.findings.length).toBeLessThan(3);
  });

  referenceTest('that do not, or may not, fail', () => {
    const verdicts = ['public/karpenter', 'tight', 'frozen'].map((name) => read(name).verdict);
    expect(verdicts).toEqual(['not-checked', 'does-not-fit', 'unsafe']);
  });
});
