import zlib, { gzipSync } from 'node:zlib';
import type { NodeOs as Os } from '../../../lib/plan/spec/cluster-spec';
import { classUserData, renderUserData, unguessedServiceCidr } from '../../../lib/render/user-data';
import { ecrPattern } from '../../../lib/render/user-data/bootstrap';
import { reviewUserData, userDataProblems } from '../../../lib/render/user-data/review';
import { onSubnets, planGroup } from '../../support/specs';
import { bootstrapOf, mimeParts, WARM_POOL } from '../../support/user-data';

const TOKEN = '${TfToken[TOKEN.7]}';
const HEAD = 'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n';
const config = (spec: string) => `${HEAD}spec: ${spec}\n`;
const script = (body: string) => `#!/bin/bash\n${body}\n`;
const base64 = (bytes: string | Buffer) => Buffer.from(bytes).toString('base64');
const file = (encoding: string, content: string) =>
  `#cloud-config\nwrite_files: [{ path: /etc/eks/nodeadm.d/a.yaml, encoding: ${encoding}, content: "${content}" }]`;
const apiclient = (words: string) =>
  `[settings.bootstrap-commands.a]\ncommands = [${JSON.stringify(['apiclient', ...words.split(' ')])}]`;
const BOOTSTRAP_SCRIPT = '"$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"';

function review(os: Os, entry: string, hasGate = false) {
  const bootstrap = bootstrapOf(os, [entry], hasGate ? { warmPool: WARM_POOL } : {});
  const text = (severity: 'error' | 'warning') =>
    reviewUserData(severity, bootstrap).map(({ message, remedy }) => `${message} ${remedy}`);
  return { errors: text('error'), warnings: text('warning') };
}

test.each<[Os, string]>([
  ['al2023', config('{ kubelet: { config: { maxPods: 200 } } }')],
  ['al2023', config('{ kubelet: { config: { "max\\u0050ods" : 200 } } }')],
  ['al2023', config(`{ kubelet: { config: { maxPods: ${TOKEN} } } }`)],
  ['al2023', config('{ kubelet: { maxPodsExpression: "200" } }')],
  ['al2023', config('{ kubelet: { flags: [--max_pods=200] } }')],
  ['al2023', config('{ kubelet: { flags: ["--v=2 --max-pods", "200"] } }')],
  ['al2023', `${HEAD}metadata: &a { maxPods: 200 }\nspec: { kubelet: { config: { <<: *a } } }`],
  ['al2023', script('cat > /etc/eks/nodeadm.d/a.yaml <<EOF\nspec:\n  kubelet:\n    config:\n      maxPods: 200\nEOF')],
  ['al2023', script("jq '.maxPods = 200' config.json")],
  ['al2023', script('echo "{\\"maxPods\\": 200}" > a.conf')],
  ['al2023', script('echo "a # b --max-pods=200" >> environment')],
  ['al2023', '#cloud-boothook\necho --max-pods=200 >> environment'],
  ['al2023', '#cloud-config\nruncmd: [[sh, -c, "echo --max-pods=200 >> environment"]]'],
  ['al2023', file('b64', base64('maxPods: 200'))],
  ['al2023', file('gz+b64', base64(gzipSync('maxPods: 200')))],
  ['bottlerocket', 'settings.kubernetes.max-pods = 200'],
  ['bottlerocket', '[settings.bootstrap-commands.a]\ncommands = [["apiclient", "set", "kubernetes.max-pods=200"]]'],
  ['bottlerocket', `[settings.bootstrap-containers.a]\nuser-data = "${base64('apiclient set kubernetes.max-pods=9')}"`],
  ['al2023', script("jq '.maxPods += 10' config.json > new.json")],
  ['al2023', script("sed -i '/maxPods/s/[0-9]\\+/200/' config.json")],
  ['al2023', script('echo "maxPods: 200" | tee -a /var/log/boot.log a.conf')],
  ['al2023', script('echo "maxPods: 200" \\\n  > a.conf')],
  ['al2023', script('echo "maxPods: 200" |\n  tee a.conf')],
  ['al2023', script('echo "config:\n  maxPods: 200" > a.conf')],
  ['al2023', script('{\n  echo "maxPods: 200"\n} > a.conf')],
  ['al2023', script('settings() {\n  echo "maxPods: 200"\n}\nsettings > a.conf')],
  ['al2023', script('text=$(\n  echo "maxPods: 200"\n)\necho "$text" > a.conf')],
  ['al2023', script('exec > a.conf\necho "maxPods: 200"')],
  ['al2023', script('echo starting; kubelet --max-pods=200')],
  ['al2023', script('maxPods=200\necho "--max-pods=$maxPods" >> environment')],
  ['al2023', script('cat <<EOF | tee a.conf\nmaxPods: 200\nEOF')],
  ['windows', '$config | Add-Member -NotePropertyName maxPods -NotePropertyValue 200 -Force'],
  ['windows', '$config.maxpods = 200'],
  ['windows', "Write-Output 'maxPods: 200' | Out-File a.conf"],
  ['windows', "$config['maxPods'] = 200"],
  ['windows', "$env:KUBELET_EXTRA_ARGS = '--max-pods=200'"],
  ['al2023', script('printf "kind: KubeletConfiguration\\nmaxPods: 200" > a.conf')],
  ['al2023', script('perl -pi -e "s/maxPods.*/$NEW/" config.json')],
  ['al2023', script('jq \'setpath(["maxPods"]; 200)\' config.json > new.json')],
  ['al2023', script("jq 'del(.maxPods)' config.json > new.json")],
  ['al2023', script('yq w -i a.yaml spec.kubelet.config.maxPods 200')],
  ['al2023', script(`echo ${base64('{"maxPods": 200}')} | base64 -d > a.conf`)],
  [
    'al2023',
    script(`base64 --decode > a.conf <<EOF\n${base64('kind: a\nmaxPods: 200').replace(/.{16}/, '$&\n')}\nEOF`),
  ],
  ['al2023', script(`echo ${base64(gzipSync('maxPods: 200'))} | base64 -d | gunzip > a.conf`)],
  ['al2023', '#cloud-config\nruncmd: [[sed, -i, "/maxPods/s/29/200/", config.json]]'],
  ['al2023', `#cloud-config\nwrite_files: [{ path: a.conf, content: !!binary "${base64('maxPods: 200')}" }]`],
  ['al2023', file('gzip', base64(gzipSync('maxPods: 200'))).replace('content:', 'content: !!binary')],
  ['windows', '"kind: KubeletConfiguration`nmaxPods: 200" | Set-Content a.conf'],
  ['windows', '(Get-Content $file) -replace "maxPods.*", $new | Set-Content $file'],
  ['al2023', script('echo "result: $(sed -i /maxPods/s/29/200/ config.json)"')],
])('max-pods is refused on %s: %s', (os, entry) => {
  const refusal = expect.objectContaining({ remedy: expect.stringContaining('`maxPods`') });
  expect(userDataProblems(bootstrapOf(os, [entry]))).toContainEqual(refusal);
  expect(userDataProblems(bootstrapOf(os, [entry], { kind: 'karpenter' }))).toContainEqual(refusal);
});

test('an entry is read once, for its errors and its warnings', () => {
  const unpack = jest.spyOn(zlib, 'gunzipSync');
  const { errors, warnings } = review('al2023', file('gz+b64', base64(gzipSync('maxPods: 200\npodsPerCore: 2'))));
  expect([errors.length, warnings.length, unpack.mock.calls.length]).toEqual([1, 1, 1]);
  unpack.mockRestore();
});

test("Karpenter's Bottlerocket entries are reviewed as the one document that they make", () => {
  const entries = ['[settings.kubernetes]', 'max-pods = 200'];
  expect(userDataProblems(bootstrapOf('bottlerocket', entries, { kind: 'karpenter' }))).toMatchObject([
    { path: ['userData'], message: expect.stringContaining('sets max-pods') },
  ]);
});

test.each<[Os, string]>([
  ['al2023', `${HEAD}# maxPods: 200\nspec: {} # --max-pods=200`],
  ['al2023', `\uFEFF---\r\n${HEAD.replaceAll('\n', '\r\n')}spec:\r\n  kubelet:\r\n---\r\n`],
  ['al2023', JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec: {} }, null, '\t')],
  ['al2023', `${HEAD}spec:\n  kubelet:\n    flags: [\n      "--v=2"\n    ]\n  featureGates: { FastImagePull: yes }`],
  ['al2023', config(`{ kubelet: { flags: [--node-labels=a=${TOKEN}] }, featureGates: ${TOKEN} }`)],
  ['al2023', config('{ kubelet: { config: { systemReserved: { pid: "100" }, cpuManagerPolicy: static } } }')],
  ['al2023', script('# maxPods: 200\nMAX_PODS=$(jq .maxPods config.json) # not --max-pods\ncat eni-max-pods.txt')],
  ['al2023', script("jq '.maxPods == 29' config.json")],
  ['al2023', '#cloud-config\n# maxPods: 200\npackages: [jq]'],
  ['al2023', script('echo "maxPods: $(jq .maxPods /etc/kubernetes/kubelet/config.json)" >> /var/log/boot.log')],
  ['al2023', script('exec > >(tee /var/log/user-data.log | logger -t user-data) 2>&1\necho "maxPods: $N"')],
  ['al2023', script('echo "maxPods: $N, kubeReserved: $M" | tee -a "$LOG_FILE"\nlogger -t boot "max-pods=$N" >&2')],
  ['al2023', script('if grep -q \'"maxPods":\' config.json; then\n  ps aux | grep -- --max-pods || true\nfi')],
  ['al2023', script('maxPods=$(jq .maxPods config.json)\nsysctl -w fs.inotify.max_user_instances=$((maxPods * 128))')],
  ['al2023', script('cat > /etc/motd <<EOF\nmaxPods: see the platform team\nEOF')],
  ['al2023', script('sed -n /maxPods/p config.json')],
  ['al2023', config('{ kubelet: { flags: [--node-labels=example.com/max-pods=low] } }')],
  ['al2023', config('{ instance: { environment: { default: { MAX_PODS: "10" } } } }')],
  ['al2023', '#cloud-config\nfinal_message: "maxPods: as planned"'],
  ['windows', 'Write-Host "maxPods: $($config.maxPods)"'],
  ['bottlerocket', '# max-pods = 200\nsettings.motd = "max-pods = 200"'],
  ['windows', '<# --max-pods=200\n#>\n# --max-pods=200\n$maxPods = 1'],
  ['al2023', '#cloud-config\nruncmd: [[grep, "maxPods:", config.json], [sh, -c, "echo maxPods: 29"]]'],
  ['al2023', script('N=$(jq .kubeReserved.memory config.json)\njq \'.systemReserved.pid = "9"\' a > b')],
  ['al2023', script(`echo ${base64('# maxPods: 200\nvm.swappiness = 0')} | base64 -d > /etc/sysctl.d/a.conf`)],
  ['windows', '#!/usr/bin/env pwsh\nGet-Date'],
  ['al2023', script('setup-local-disks mount')],
  ['al2023', script('echo "found: $(grep maxPods: config.json)"')],
  ['al2023', config('{ kubelet: { flags: [--config=/etc/kubernetes/kubelet/config.json] } }')],
  ['al2023', config('{ kubelet: { flags: [--config-dir, /etc/kubernetes/kubelet/config.json.d/] } }')],
  ['al2023', config('{ kubelet: { flags: [--image-credential-provider-config=/etc/a.json] } }')],
  ['windows', '$count = $line -replace ".*maxPods\\D*", ""'],
  ['bottlerocket', apiclient('ephemeral-storage bind --dirs /var/lib/containerd')],
])('nothing is said on %s of: %s', (os, entry) => {
  expect(review(os, entry)).toEqual({ errors: [], warnings: [] });
});

test.each([
  [`${HEAD}spec:\n  kubelet:\n\tflags: []`, /not YAML or JSON.*line 5/],
  [`${HEAD}spec: { kubelet: `, /not YAML or JSON/],
  [config('*missing'), /not YAML or JSON/],
  [config('{ kubelet: { flags: --v=2 } }'), /spec.kubelet.flags.*Give a list/],
  [config('{ instance: { environment: { default: { PORT: 80 } } } }'), /PORT.*in quotes/],
  [config('[]'), /stop at spec/],
  [HEAD.replace('NodeConfig', 'Nodeconfig'), /kind/],
  [HEAD.replace('v1alpha1', 'v1'), /apiVersion/],
])('a NodeConfig that nodeadm cannot read is refused: %s', (entry, message) => {
  expect(review('al2023', entry).errors).toEqual([expect.stringMatching(message)]);
});

test.each(['--config-dir=/etc/mine', '--config_dir, /etc/mine'])('%s would hide max-pods, and is refused', (flags) => {
  expect(review('al2023', config(`{ kubelet: { flags: [${flags}] } }`))).toEqual({
    errors: [expect.stringContaining("would not read the plan's max-pods")],
    warnings: [],
  });
});

test.each<[Os, string, RegExp]>([
  ['al2023', config('{ kubelet: { flags: [--config=/etc/mine.json] } }'), /lose the AMI's reservations/],
  ['al2023', config('{ instance: { localStorage: { strategy: RAID10 } } }'), /`instanceStore`/],
  ['al2023', script('setup-local-disks raid10'), /`instanceStore`/],
  ['al2023', config('{ kubelet: { flags: [--register-with-taints=a=b:NoSchedule] } }'), /`taints`/],
  ['al2023', config('{ kubelet: { config: { registerWithTaints: [] } } }'), /`taints`/],
  ['al2023', config('{ kubelet: { flags: [--kube_reserved=cpu=500m] } }'), /`kubelet.kubeReserved`/],
  ['al2023', config('{ kubelet: { config: { systemReserved: { cpu: "1" } } } }'), /`kubelet.systemReserved`/],
  ['al2023', config('{ kubelet: { config: { evictionHard: { memory.available: 1Gi } } } }'), /`kubelet.evictionHard`/],
  ['al2023', config('{ kubelet: { config: { podsPerCore: 4 } } }'), /`kubelet.podsPerCore`/],
  ['al2023', config('{ instance: { localStorage: { strategy: RAID0 } } }'), /`instanceStore`/],
  ['al2023', config('{ kubelt: {} }'), /spec.kubelt.*Did you mean "kubelet"/],
  ['al2023', `${HEAD}---\n${HEAD}`, /only its first document/],
  ['al2023', `${HEAD}${TOKEN}\nspec: {}`, /could not be checked/],
  ['al2023', '#cloud-config\npackages: [jq', /cloud-init would skip it/],
  ['bottlerocket', 'settings.kubernetes.system-reserved.cpu = "1"', /`kubelet.systemReserved`/],
  ['bottlerocket', 'settings.kubernetes.node-taints.a = ["b:NoSchedule"]', /`taints`/],
  ['windows', "$flags = '--system-reserved=memory=2Gi'", /`kubelet.systemReserved`/],
  ['al2023', script('jq \'.kubeReserved.memory = "2Gi"\' a > b'), /`kubelet.kubeReserved`/],
  ['al2023', script('jq \'.evictionHard["memory.available"] = "2Gi"\' a > b'), /`kubelet.evictionHard`/],
  ['al2023', script('printf "kind: a\\nsystemReserved: { cpu: 1 }" > a.conf'), /`kubelet.systemReserved`/],
  ['al2023', script('/usr/bin/setup-local-disks raid0'), /`instanceStore`/],
  ['al2023', script('cat > a.yaml <<EOF\nlocalStorage:\n  strategy: RAID0\nEOF'), /`instanceStore`/],
  ['windows', '$config.systemReserved.memory = "2Gi"', /`kubelet.systemReserved`/],
  ['bottlerocket', apiclient('set kubernetes.kube-reserved.cpu=1'), /`kubelet.kubeReserved`/],
  ['bottlerocket', apiclient('set kubernetes.node-taints.a=b:NoSchedule'), /`taints`/],
  ['bottlerocket', apiclient('ephemeral-storage bind'), /`instanceStore`/],
  ['bottlerocket', apiclient('ephemeral-storage bind --dirs /var/lib/kubelet'), /`instanceStore`/],
])('a warning on %s for: %s', (os, entry, message) => {
  expect(review(os, entry)).toEqual({ errors: [], warnings: [expect.stringMatching(message)] });
});

describe('in a warm pool', () => {
  const installer = (extra: string[]) =>
    mimeParts(renderUserData(bootstrapOf('al2023', extra, { warmPool: WARM_POOL })))[1]!.body;

  test("systemd skips a script's start of kubelet until the gate has opened", () => {
    const text = installer([script('systemctl restart kubelet')]);
    expect(text).toMatch(/kubelet\.service\.d.*\n\[Unit\]\nConditionPathExists=\/var\/lib\/eks-headroom\/joined\n/);
    // systemd puts a StateDirectory under /var/lib.
    expect(text).toMatch(/marks=\$\{STATE_DIRECTORY[^]*touch "\$marks\/joined"[^]*StateDirectory=eks-headroom\n/);
    expect(installer([config('{}')])).not.toContain('kubelet.service');
  });

  test.each<[Os, string]>([
    ['al2023', '#cloud-boothook\nsystemctl enable --now kubelet'],
    ['al2023', '#cloud-config\nbootcmd: [[systemctl, restart, containerd, kubelet]]'],
    ['windows', 'Restart-Service -Name kubelet'],
    ['windows', 'Get-Service kubelet | Start-Service'],
    ['windows', "(Get-Service -Name 'kubelet').Start()"],
    ['windows', 'Set-Service -Name kubelet -Status Running'],
    ['windows', '& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1" -EKSClusterName prod'],
    ['al2023', '#cloud-boothook\nsystemctl enable kubelet --now'],
    ['al2023', '#cloud-boothook\nsystemctl reload-or-restart kubelet'],
    ['al2023', '#cloud-boothook\nsystemctl start \\\n  kubelet'],
    ['al2023', '#cloud-boothook\nnodeadm --development init'],
    ['windows', `& ${BOOTSTRAP_SCRIPT} \`\r\n  -EKSClusterName prod`],
    ['windows', `& ${BOOTSTRAP_SCRIPT} @arguments`],
    ['windows', `powershell -File ${BOOTSTRAP_SCRIPT} prod`],
    [
      'windows',
      `[string]$EKSBootstrapScriptFile = ${BOOTSTRAP_SCRIPT}\n& $EKSBootstrapScriptFile -EKSClusterName prod`,
    ],
    ['windows', `$file = ${BOOTSTRAP_SCRIPT}\n$given = @{ EKSClusterName = 'prod' }\n& $file @given`],
  ])('what would start it before or around the gate is refused on %s: %s', (os, entry) => {
    expect(review(os, entry, true).errors).toEqual([expect.stringContaining('It starts kubelet')]);
    expect(review(os, entry, false).errors).toEqual([]);
  });

  test.each<[Os, string]>([
    ['al2023', '#cloud-boothook\nsystemctl enable kubelet\nsystemctl restart chronyd'],
    ['windows', 'Get-Service kubelet | Format-List; Get-Service w32time | Start-Service'],
    ['windows', `Get-Content ${BOOTSTRAP_SCRIPT} -Raw`],
    [
      'windows',
      `$file=${BOOTSTRAP_SCRIPT}\n$EKSClusterName = 'prod'\nCopy-Item ${BOOTSTRAP_SCRIPT} -Destination C:\\a`,
    ],
  ])('what only mentions it passes on %s: %s', (os, entry) => {
    expect(review(os, entry, true)).toEqual({ errors: [], warnings: [] });
  });

  test.each([
    ['dkr.ecr.us-east-1.amazonaws.com', 'us-east-1'],
    ['dkr-ecr-fips.us-east-1.on.aws', 'us-east-1'],
    ['dkr-ecr.cn-north-1.on.amazonwebservices.com.cn', 'cn-north-1'],
    ['dkr.ecr.eusc-de-east-1.amazonaws.eu', 'eusc-de-east-1'],
    ['dkr.ecr.us-iso-east-1.c2s.ic.gov', 'us-iso-east-1'],
    ['dkr.ecr.us-east-1.amazonaws.com.example.com', undefined],
  ])('the gate signs in to %s for %s', (host, region) => {
    const image = `123456789012.${host}/app:1`;
    expect(new RegExp(ecrPattern([image])).exec(image)?.[2]).toBe(region);
  });
});

describe("Karpenter's Windows nodes", () => {
  const rangeFor = (rest: object, ofCluster = TOKEN) =>
    unguessedServiceCidr(planGroup('m5.large', {}, rest), ofCluster);

  test('are told a service range that they would not guess', () => {
    expect(rangeFor({ network: { serviceCidr: '192.168.0.0/20' } })).toBe('192.168.0.0/20');
    expect(rangeFor(onSubnets(['10.0.0.0/20']))).toBe(TOKEN);
    expect(classUserData(bootstrapOf('windows', ['a']), '192.168.0.0/20')).toMatch(
      /^\$env:SERVICE_IPV4_CIDR = '192.168.0.0\/20'\n.*'Machine'\)\n& \{\na/,
    );
    expect(classUserData(bootstrapOf('al2023'), '192.168.0.0/20')).toBeUndefined();
  });

  test('keep their user data where the guess is right', () => {
    expect(rangeFor({})).toBeUndefined();
    expect(rangeFor({ network: { cidrs: ['192.168.0.0/16'] } })).toBeUndefined();
    expect(rangeFor(onSubnets(['10.0.0.0/20']), '172.20.0.0/16')).toBeUndefined();
  });
});
