import Ajv from 'ajv';
import fc from 'fast-check';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { renderUserData } from '../../../lib/render/user-data';
import { userDataProblems } from '../../../lib/render/user-data/review';
import { ecrPattern, qualifiedImage, type Bootstrap } from '../../../lib/render/user-data/bootstrap';
import { throwIfAny } from '../../../lib/plan/validation/problems';
import { readReference, referenceTest } from '../../support/reference';
import { planGroup } from '../../support/specs';
import { bootstrapOf, CLUSTER, HOSTILE, mimeParts, WARM_POOL } from '../../support/user-data';

const TOKEN = '${TfToken[TOKEN.7]}';
const POOLED = { warmPool: WARM_POOL };
const OSES = ['al2023', 'bottlerocket', 'windows'] as const;

const check = (bootstrap: Bootstrap) => throwIfAny(userDataProblems(bootstrap));

const al2023 = (userData?: string[], group?: object, cluster = CLUSTER) =>
  mimeParts(renderUserData({ ...bootstrapOf('al2023', userData, group), cluster }));
const bottlerocket = (userData?: string[], group?: object): any =>
  parseToml(renderUserData(bootstrapOf('bottlerocket', userData, group))).settings;

describe('AL2023', () => {
  test('sets max-pods, its reserved memory, labels and taints', () => {
    const [config, ...others] = al2023();
    expect([config!.type, others]).toEqual(['application/node.eks.aws', []]);
    expect(parseYaml(config!.body).spec).toEqual({
      cluster: {
        name: 'prod',
        apiServerEndpoint: CLUSTER.endpoint,
        certificateAuthority: CLUSTER.certificateAuthority,
        cidr: '172.20.0.0/16',
      },
      kubelet: {
        config: { maxPods: 110, kubeReserved: { memory: '1465Mi' } },
        flags: [
          '--node-labels=example.com/team=data,empty=,eks-headroom/group=a',
          '--register-with-taints=example.com/batch=yes:NoSchedule,example.com/batch=:NoExecute',
        ],
      },
    });
  });

  referenceTest('is a NodeConfig by the CRD, with no unknown field', () => {
    const schema = parseYaml(readReference('crds/node.eks.aws_nodeconfigs.yaml')).spec.versions[0].schema
      .openAPIV3Schema;
    const closed = JSON.parse(JSON.stringify(schema), (key, value) =>
      value?.type === 'object' && value.properties
        ? { ...value, additionalProperties: false }
        : // kubelet's settings are raw JSON of any type, which the CRD can only spell as objects.
          value?.['x-kubernetes-preserve-unknown-fields']
          ? {}
          : value,
    );
    const validate = new Ajv({ strict: false, validateFormats: false }).compile(closed);
    const ipv6 = al2023([], { ...POOLED, taints: [] }, { ...CLUSTER, serviceCidr: 'fd12:3456:789a::/108' });
    for (const parts of [al2023(), ipv6]) {
      const config = parseYaml(parts[0]!.body);
      expect([validate(config), validate.errors]).toEqual([true, null]);
      expect(validate({ ...config, spec: { ...config.spec, kubelet: { maxPods: 1 } } })).toBe(false);
    }
  });

  test("puts the gate before the user's parts, and gives each its type", () => {
    const extra = [
      '#!/bin/sh\nexit 1',
      '#cloud-config\npackages: [jq]\n',
      '#cloud-boothook\ntrue',
      '---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n',
    ];
    const [, gate, ...parts] = al2023(extra, POOLED);
    expect(gate!.body).toContain('nodeadm-run.service.d');
    expect(parts.map((part) => part.body)).toEqual(extra);
    expect(parts.map((part) => part.type)).toEqual([
      'text/x-shellscript',
      'text/cloud-config',
      'text/cloud-boothook',
      'application/node.eks.aws',
    ]);
  });

  test('leaves its own parts, which hold tokens, unencoded', () => {
    const cluster = { ...CLUSTER, name: 'a--eks-headroom-part', endpoint: TOKEN };
    expect(renderUserData({ ...bootstrapOf('al2023'), cluster })).toContain(TOKEN);
  });

  test('carries any script unchanged, in ASCII', () => {
    const piece = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.constantFrom(HOSTILE, '\n--eks-headroom-part--\n', '\n\n'),
    );
    const property = fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      const script = `#!/bin/sh\n${pieces.join('')}`;
      const text = renderUserData(bootstrapOf('al2023', [script]));
      expect(text).toMatch(/^\p{ASCII}*$/u);
      expect(mimeParts(text).slice(1)).toEqual([{ type: 'text/x-shellscript', body: script }]);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('Bottlerocket', () => {
  test('parses back, with every taint of a key', () => {
    expect(bottlerocket()).toEqual({
      kubernetes: {
        'cluster-name': 'prod',
        'api-server': CLUSTER.endpoint,
        'cluster-certificate': CLUSTER.certificateAuthority,
        'cluster-dns-ip': '172.20.0.10',
        'max-pods': 110,
        'node-labels': { 'example.com/team': 'data', empty: '', 'eks-headroom/group': 'a' },
        'node-taints': { 'example.com/batch': ['yes:NoSchedule', ':NoExecute'] },
      },
    });
  });

  test('waits in a warm pool', () => {
    expect(bottlerocket([], POOLED).autoscaling).toEqual({ 'should-wait': true });
  });

  test("merges the user's settings, keeping their text and number types", () => {
    const extra = [`[settings]\nmotd = ${JSON.stringify(HOSTILE)}`, '[settings.kubernetes]\nregistry-qps = 5\nx = 1.0'];
    expect(bottlerocket(extra)).toMatchObject({
      motd: HOSTILE,
      kubernetes: { 'max-pods': 110, 'registry-qps': 5 },
    });
    const lines = renderUserData(bootstrapOf('bottlerocket', extra)).split('\n');
    expect(lines).toEqual(expect.arrayContaining(['max-pods = 110', 'registry-qps = 5', 'x = 1.0']));
  });
});

test.each([
  ['al2023', 'echo hello', /userData\[0\]: It is not one script/],
  ['al2023', 'MIME-Version: 1.0\n\napiVersion: node.eks.aws/v1alpha1', /is not one script/],
  ['al2023', '#!/bin/sh\r\ntrue\r\n', /CRLF/],
  ['al2023', `#!/bin/sh\necho é ${TOKEN}`, /separate entries/],
  ['al2023', 'apiVersion: node.eks.aws/v1alpha1\nspec: {kubelet: {config: {maxPods: 9}}}', /sets max-pods/],
  ['al2023', '{"apiVersion":"node.eks.aws/v1alpha1","spec":{"kubelet":{"flags":["--max-pods=9"]}}}', /sets max-pods/],
  ['bottlerocket', '#!/bin/sh\necho hello', /userData\[0\]: It is not one TOML document/],
  ['bottlerocket', 'motd = "hi"', /"motd", outside \[settings\]/],
  ['bottlerocket', 'settings.kubernetes.max-pods = 9', /sets max-pods/],
  ['bottlerocket', 'settings.kubernetes.cluster-name = "a"', /\[0\]: It sets settings\.kubernetes\.cluster-name/],
  ['windows', 'echo "</PowerShell>"', /userData\[0\]: It holds <\/PowerShell>/],
  ['windows', '#!/bin/sh\necho harden', /would run it as PowerShell/],
  ['windows', 'echo é', /is not ASCII/],
] as const)('%s refuses %j by name', (os, text, message) => {
  expect(() => check(bootstrapOf(os, [text]))).toThrow(message);
});

describe.each(OSES)('%s', (os) => {
  const padded = (length: number) =>
    os === 'bottlerocket'
      ? `settings.motd = "${'x'.repeat(length)}"`
      : `${os === 'al2023' ? '#!/bin/sh\n' : ''}#${'x'.repeat(length)}`;
  const room = () => 16384 - renderUserData(bootstrapOf(os, [padded(0)])).length;

  test('takes 16,384 bytes and no more', () => {
    expect(renderUserData(bootstrapOf(os, [padded(room())]))).toHaveLength(16384);
    expect(userDataProblems(bootstrapOf(os, [padded(room())]))).toEqual([]);
    expect(() => check(bootstrapOf(os, [padded(room() + 1)]))).toThrow(/16385 bytes.* by 1 bytes/);
  });

  test('leaves room for a certificate that is still a token', () => {
    const bootstrap = { ...bootstrapOf(os), cluster: { ...CLUSTER, certificateAuthority: TOKEN } };
    expect(renderUserData(bootstrap)).toContain(TOKEN);
    expect(() => check({ ...bootstrap, userData: [padded(room() - 1400)] })).toThrow(/known only at apply/);
  });

  test('refuses a name or an image that could leave its quotes', () => {
    expect(() => check({ ...bootstrapOf(os), cluster: { ...CLUSTER, name: HOSTILE } })).toThrow(/- cluster\.name: /);
    const warmPool = { size: 1, prePullImages: ['a\nGATE\n'] };
    expect(() => planGroup('m5.large', { kind: 'self-managed', os, warmPool })).toThrow(
      /warmPool\.prePullImages\[0\]: /,
    );
  });
});

test.each([
  ['redis', 'docker.io/library/redis:latest'],
  ['redis:7', 'docker.io/library/redis:7'],
  ['docker.io/redis', 'docker.io/library/redis:latest'],
  ['grafana/loki', 'docker.io/grafana/loki:latest'],
  ['localhost/app', 'localhost/app:latest'],
  ['registry.example:5000/app', 'registry.example:5000/app:latest'],
  ['registry.example:5000/app:1@sha256:ab', 'registry.example:5000/app@sha256:ab'],
  ['redis@sha256:ab', 'docker.io/library/redis@sha256:ab'],
  [`${TOKEN}:1`, `${TOKEN}:1`],
])('ctr is given %s as %s', (image, qualified) => {
  expect(qualifiedImage(image)).toBe(qualified);
});

test.each([
  ['111122223333.dkr.ecr.eu-west-1.amazonaws.com/app', 'eu-west-1'],
  ['111122223333.dkr.ecr.cn-north-1.amazonaws.com.cn/app', 'cn-north-1'],
  ['111122223333.dkr.ecr-fips.us-gov-west-1.amazonaws.com/app', 'us-gov-west-1'],
  ['111122223333.dkr-ecr.us-east-1.on.aws/app', 'us-east-1'],
  ['public.ecr.aws/app', undefined],
  ['111122223333.dkr.ecr.us-east-1.amazonaws.com.example/app', undefined],
])('the ECR login for %s is for %s', (image, region) => {
  expect(new RegExp(ecrPattern([image])).exec(image)?.[2]).toBe(region);
});
