import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import fc from 'fast-check';
import { parse } from 'yaml';
import { formatCatalog, readCatalog } from '../../lib/files/read-catalog';
import { parseSpec, readSpec } from '../../lib/files/read-spec';
import { SpecError } from '../../lib/plan/validation/problems';
import { SCHEMA_PATH, specJsonSchema } from '../../scripts/spec-schema';
import { CATALOG, NEW_TYPE, OVERFULL, SPEC, utf16 } from '../cli/fixtures';
import { scratch } from '../cli/support';

const PLAIN = {
  name: 'prod',
  kubernetesVersion: '1.36',
  zones: ['us-east-1a', 'us-east-1b'],
  nodeGroups: { workers: { instanceTypes: ['m5.large'], maxNodes: 450, expectedPods: 4 } },
};
const AS_JSON = JSON.stringify(PLAIN, undefined, '\t');
const read = (text: string) => parseSpec(text, 'spec.yaml').spec;
const workers = (more: string) => read(`${SPEC}    ${more}\n`).nodeGroups.workers!;

describe('a spec as people save it', () => {
  test.each<[string, string | Buffer]>([
    ['UTF-8 with a mark', `\ufeff${SPEC}`],
    ['CRLF', SPEC.replaceAll('\n', '\r\n')],
    ['CR', SPEC.replaceAll('\n', '\r')],
    ["PowerShell's UTF-16", utf16(`\ufeff${SPEC.replaceAll('\n', '\r\n')}`)],
    ['big-endian UTF-16', utf16(`\ufeff${SPEC}`).swap16()],
    ['a comment in Latin-1', Buffer.from(`${SPEC}# café`, 'latin1')],
    ['comments and document marks', `# é\n---\n${SPEC.replaceAll('\n', ' # note\n')}---\n# end\n`],
    ['capitals', SPEC.replace('m5.large', 'M5.Large').replace('us-east-1a', 'US-East-1A')],
    ['stray spaces', SPEC.replace('m5.large', '" m5.large\u00a0"').replace('maxNodes', '"maxNodes "')],
    ['quoted numbers', SPEC.replace('450', '" 450"')],
    ['a number with a point', SPEC.replace('450', '450.0')],
    ['an unquoted version', SPEC.replace("'1.36'", '1.36')],
    ['null and empty headings', `${SPEC}    maxPods: null\n    labels:\ncni:\n  # ipMode: prefix\n`],
    ['$schema', `$schema: spec.schema.json\n${SPEC}`],
    ['JSON with tabs', AS_JSON],
    ['JSON with comments', `// it's "a"\n${AS_JSON.replace('450,', '450, /* b\n */').replace(': 4\n', ': 4,// c\n')}`],
    ['JSON with a URL', AS_JSON.replace('{', '{"$schema": "https://example.com/a //b",')],
  ])('%s', (_, content) => {
    expect(readSpec(scratch({ spec: content })('spec'))).toStrictEqual(PLAIN);
  });

  test('1.30 is never 1.3', () => {
    expect(read(SPEC.replace("'1.36'", '1.30')).kubernetesVersion).toBe('1.30');
    expect(read(AS_JSON.replace('"1.36"', '1.30')).kubernetesVersion).toBe('1.30');
  });

  test('labels and taints stay the text that was typed', () => {
    expect(workers('labels: { a: 010, b: 1.30, c: true, D: No, 1e3: 0x1F, zone: Blue, e: "null", f: }').labels).toEqual(
      {
        a: '010',
        b: '1.30',
        c: 'true',
        D: 'No',
        '1e3': '0x1F',
        zone: 'Blue',
        e: 'null',
        f: '',
      },
    );
    expect(workers('taints: [{ key: Gpu, value: True, effect: noschedule }]').taints).toEqual([
      { key: 'Gpu', value: 'True', effect: 'NoSchedule' },
    ]);
  });

  test('flags, choices and selectors get their types', () => {
    const more = 'conntrack: "False"\ncni: { customNetworking: yes, ipMode: Prefix }\nnetwork: { zoneSlots: "7" }';
    expect(read(SPEC.replace('[m5.large]', '{ families: [M7i], vcpus: { max: "8" } }') + more)).toMatchObject({
      conntrack: false,
      cni: { customNetworking: true, ipMode: 'prefix' },
      network: { zoneSlots: 7 },
      nodeGroups: { workers: { instanceTypes: { families: ['m7i'], vcpus: { max: 8 } } } },
    });
  });

  test("a map's own keys win over merged ones, wherever they stand", () => {
    const more = '  b: &b { <<: *a, maxNodes: 2 }\n  c: { expectedPods: 3, <<: [*b, *a] }';
    const { b, c } = read(SPEC.replace('workers:', 'workers: &a') + more).nodeGroups;
    expect(b).toEqual({ instanceTypes: ['m5.large'], maxNodes: 2, expectedPods: 4 });
    expect(c).toEqual({ instanceTypes: ['m5.large'], maxNodes: 2, expectedPods: 3 });
  });

  test('1,000 groups may share one anchor', () => {
    const groups = Array.from({ length: 1000 }, (_, n) => `  g${n}: { <<: *a, maxNodes: ${n + 1} }\n`);
    const { nodeGroups } = read(SPEC.replace('workers:', 'workers: &a') + groups.join(''));
    expect(nodeGroups.g999).toEqual({ instanceTypes: ['m5.large'], maxNodes: 1000, expectedPods: 4 });
  });

  test('an alias may stand for a key, a value or a list of maps to merge', () => {
    const more = `labels: { &k a: &v 010, b: *k, c: *v }
  b: { <<: &both [{ maxNodes: 2 }, { maxNodes: 3, instanceTypes: [m5.large] }], labels: { *k : x } }
  c: { <<: *both }`;
    expect(read(`${SPEC}    ${more}`).nodeGroups).toMatchObject({
      workers: { labels: { a: '010', b: 'a', c: '010' } },
      b: { maxNodes: 2, labels: { a: 'x' } },
      c: { maxNodes: 2, instanceTypes: ['m5.large'] },
    });
  });
});

describe('a wrong spec', () => {
  const facts = JSON.stringify(NEW_TYPE);
  const lines = (count: number, line: (n: number) => string) =>
    Array.from({ length: count }, (_, n) => `${line(n + 1)}\n`).join('');
  const max = (value: string) => SPEC.replace('450', value);
  test.each<[string, string, RegExp]>([
    [
      'a mistyped key',
      SPEC.replace('expectedPods', 'expectedPod'),
      /:8: nodeGroups.workers.expectedPod\n.*"expectedPods"/,
    ],
    ['a missing key', SPEC.replace(/ +maxNodes.*\n/, ''), /:5: nodeGroups.workers.maxNodes\n.*missing/],
    ['a list item', SPEC.replace(' [m5.large]', '\n    - m5.large\n    - m5.lrge'), /:8: .*Types\[1\]\n.*"m5.large"/],
    ['a duplicate key', `${SPEC}    maxNodes: 3`, /:9: nodeGroups.workers.maxNodes\n.*on line 7/],
    ['a duplicate JSON key', AS_JSON.replace('{', '{"name": "x",'), /:2: name\n.*on line 1/],
    ['a duplicate but for spaces', `${SPEC}"name ": x`, /:9: name\n.*on line 1/],
    [
      'a duplicate but for case',
      `${SPEC}instanceTypeFacts:\n  ZZ9.large: ${facts}\n  zz9.large: ${facts}`,
      /:11: .*\n.*line 10, as "ZZ9.large"/,
    ],
    ['1,000', max('1,000'), /:7: .*\n.*write 1000/],
    ['1.000', max('1.000'), /:7: .*\n.*write 1000/],
    ['010', max('010'), /:7: .*\n.*leading zero/],
    ['0x10', max('0x10'), /:7: .*\n.*whole number/],
    ['an empty number', max('""'), /:7: .*\n.*whole number/],
    ['a forgotten number', `${SPEC}    maxPods:`, /:9: .*maxPods\n.*no value/],
    ['a null label', `${SPEC}    labels: { a: null }`, /:9: .*labels.a\n.*quote it/],
    ['a reserved key', `${SPEC}    labels: { __proto__: x }`, /:9: .*labels.__proto__/],
    ['a tab', SPEC.replace('    maxNodes', '\tmaxNodes'), /:7:\n.*Indent with spaces/],
    ['a Windows path in double quotes', `${SPEC}catalog: "C:\\data.json"`, /:9:\n.*Double each backslash/],
    ['cut-off JSON', AS_JSON.slice(0, -3), /Not valid YAML or JSON/],
    ['a tag', max('!Ref Size'), /:7:\n.*!Ref/],
    ['a template', max('{{ size }}'), /:7:\n.*template/],
    ['an alias of nothing', max('*size'), /:7:\n.*no anchor/],
    ['an alias of itself', 'a: &a [*a]', /:1:\n.*no anchor/],
    ['a merge of text', `${SPEC}    <<: text`, /:9:\n.*only maps/],
    ['a quoted <<', `${SPEC}    "<<": { maxPods: 9 }`, /:9: nodeGroups.workers\["<<"\]/],
    [
      'a merged field, at the line where it was typed',
      `${max('0').replace('workers:', 'workers: &a')}  b:\n    <<: *a`,
      /:7: nodeGroups.b.maxNodes/,
    ],
    ['a closing bracket too many', `${SPEC}cni: {}}`, /:9:\n.*Not valid YAML/],
    ['too many values', `${SPEC}acknowledge:\n${'- a\n'.repeat(100_000)}`, /:10:\n.*100,000 values/],
    ['deep lists', `${'- '.repeat(50_000)}a\nb`, /nested too deeply/],
    [
      'merges of nothing that multiply',
      `${SPEC}a0: &a0 {}\n${lines(30, (n) => `a${n}: &a${n} { <<: [${Array(10).fill(`*a${n - 1}`)}] }`)}cni: *a30`,
      /100,000 values/,
    ],
    [
      'too many groups',
      `${SPEC.replace('workers:', 'workers: &a')}${lines(2000, (n) => `  g${n}: *a`)}`,
      /:4: nodeGroups\n.*2001 entries.*2000 groups/,
    ],
    ['two documents', `${SPEC}---\n${SPEC}`, /:10:\n.*second document/],
    ['only a comment', '# soon\n', /:1:\n.*empty/],
    ['a list', '- a', /holds a list/],
    ['a newer format', `${SPEC}formatVersion: 2\nnewField: 1`, /1 problem:\n.*:9: formatVersion\n.*format 2.*Upgrade/],
    ['a missing catalog', `${SPEC}catalog: none.json`, /:9: catalog\n.*Cannot read none.json/],
    ['far too many values', `[${'a,'.repeat(500_000)}]`, /100,000 values/],
    ['a Markdown fence', `\`\`\`yaml\n${SPEC}`, /:1:\n.*Markdown fence/],
    ['a no-break space after a key', SPEC.replace('maxNodes: ', 'maxNodes:\u00a0'), /:7:\n.*no-break/],
    ['no-break spaces as indentation', `${SPEC}${'\u00a0'.repeat(4)}conntrack: false`, /:9:\n.*no-break/],
    ["Terraform's JSON", '{"format_version":"1.2"}', /audit --terraform-plan/],
    ['deep nesting', '['.repeat(100_000), /nested too deeply/],
    [
      'aliases that multiply',
      `a0: &a0 1\n${lines(30, (n) => `a${n}: &a${n} [${Array(10).fill(`*a${n - 1}`)}]`)}zones: *a30`,
      /zones\[0\]\n.*A list is not allowed/,
    ],
    [
      'a long list that many groups share',
      `zones: &z [${Array(1000).fill('a')}]\nnodeGroups:\n${lines(100, (n) => `  g${n}: { zones: *z }`)}`,
      /100,000 values/,
    ],
  ])('%s', (_, text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  test('one error has every problem once, in the order of the file', () => {
    const attempt = () => read(`${max('1,000').replace('prod', 'a b')}zone: x`);
    expect(attempt).toThrow(SpecError);
    expect(attempt).toThrow(/^spec.yaml has 3 problems:\n.*:1: name\n.*\n.*:7: .*\n.*\n.*:9: zone\n.*\nAdd-ons.*$/);
  });

  test('unknown fields are told once where the props go, and other problems are not', () => {
    expect(() => read(`${SPEC}    volume: { size: 50 }\naddons: {}`)).toThrow(
      /^(?:(?!props)[^])*props of SizedCluster.*$/,
    );
    expect(() => read(max('0'))).not.toThrow(/props/);
  });

  test.each<[string, Buffer, RegExp]>([
    ['a label in Latin-1', Buffer.from(`${SPEC}    labels: { a: café }`, 'latin1'), /:9: .*labels.a/],
    ['UTF-16 with no mark', utf16(SPEC), /UTF-16 with no byte-order mark.*UTF-8/],
    ['a binary file', Buffer.from('PK\x03\x04\0\0'), /is a binary file/],
    ['a huge file', Buffer.alloc(4 * 1024 * 1024 + 1, '#'), /limit of 4 MiB/],
  ])('%s', (_, spec, message) => {
    expect(() => readSpec(scratch({ spec })('spec'))).toThrow(message);
  });

  test('any damage gives a spec, or problems with lines', () => {
    const piece = fc.constantFrom(...'[]{}:,-?&*!|>"\'#%\n\t~', '', ': ', '- ', '<<: ', '\n---\n', 'null');
    const edit = fc.tuple(fc.nat(OVERFULL.length), fc.nat(12), piece);
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
      const text = edits.reduce((all, [at, cut, add]) => all.slice(0, at) + add + all.slice(at + cut), OVERFULL);
      try {
        expect(read(text).zones.length).toBeGreaterThan(0);
      } catch (error: any) {
        expect(error.message).toMatch(/^spec.yaml has \d+ problems?:\nspec.yaml:[1-9]\d*:/);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe('a catalog', () => {
  const written = formatCatalog(JSON.parse(CATALOG));

  test.each(['../types/new.json', '..\\types\\new.json'])("is found from the spec's folder: %s", (name) => {
    const spec = `${SPEC.replace('m5.large', 'zz9.large')}catalog: ${name}`;
    const path = scratch({ 'specs/a.yaml': spec, 'types/new.json': written });
    expect(readSpec(path('specs/a.yaml')).catalog).toEqual(JSON.parse(CATALOG));
  });

  test('may be edited', () => {
    const path = scratch({ c: utf16(`\ufeff// mine\n${CATALOG.replace('zz9', 'ZZ9').replace(':4,', ':"4",')}`) });
    expect(readCatalog(path('c'))).toEqual(JSON.parse(CATALOG));
  });

  test.each<[string, string, RegExp]>([
    ['a wrong fact', written.replace('"enis":4', '"enis":0'), /c:6: instanceTypes\["zz9.large"\].enis/],
    ['a duplicate', written.replace(/ {4}"zz9.*/, '$&,\n$&'), /c:7: .*\n.*on line 6/],
    ['a newer format', written.replace(': 1,', ': 2,'), /c:2: .*\n.*Upgrade/],
    ["the AWS CLI's output", '{ "InstanceTypes": [] }', /catalog refresh --from/],
  ])('is refused for %s', (_, c, message) => {
    expect(() => readCatalog(scratch({ c })('c'))).toThrow(message);
  });
});

describe('the JSON Schema', () => {
  const shipped = JSON.parse(readFileSync(SCHEMA_PATH, 'utf8'));
  const accepts = new Ajv().compile(shipped);

  test('is current (npm run schema) and in the package', () => {
    expect(shipped).toEqual(specJsonSchema());
    const manifest = JSON.parse(readFileSync(`${__dirname}/../../package.json`, 'utf8'));
    expect(manifest.files).toContain('spec.schema.json');
  });

  test('describes fields, inherited and nested ones too', () => {
    const { cni, nodeGroups } = shipped.properties;
    expect(cni.properties.warmIpTarget.description).toContain('WARM_IP_TARGET');
    expect(nodeGroups.additionalProperties.properties.warmPool.properties.state.description).toBe(
      "The state in which instances wait. Default: 'stopped'.",
    );
  });

  test.each([
    OVERFULL,
    `${SPEC}$schema: x\ncatalog: types.json\nformatVersion: 1\nconntrack: false`,
    `${SPEC.replace('[m5.large]', '{ families: [m7i] }')}conntrack: { udpSeconds: 60 }`,
  ])('accepts good file %#', (text) => {
    expect(accepts(parse(text))).toBe(true);
  });

  test.each([
    SPEC.replace('maxNodes', 'maxNode'),
    SPEC.replace('450', '0'),
    SPEC.replace('workers', 'Work_ers'),
    `${SPEC}cni: { ipMode: prefixes }`,
    `${SPEC}conntrack: { udpSeconds: 61 }`,
    `${SPEC}catalog: {}`,
    `${SPEC}extra: 1`,
  ])('refuses bad file %#, as the reader does', (text) => {
    expect(accepts(parse(text))).toBe(false);
    expect(() => read(text)).toThrow(SpecError);
  });
});
