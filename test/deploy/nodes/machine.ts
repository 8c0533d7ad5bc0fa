import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { renderUserData } from '../../../lib/render/user-data';
import type { Bootstrap } from '../../../lib/render/user-data/bootstrap';
import { mimeParts } from '../../support/user-data';
import { runTool, toolEnv } from '../rig';
import { spawnTethered } from '../rig/process';
import { Metadata } from './metadata';

export const DROP_IN = 'etc/systemd/system/nodeadm-run.service.d/50-eks-headroom-gate.conf';

// Notes its call, and fails while a line of the file `failing` is part of that call.
const STAND_IN = `#!/bin/bash
call="\${0##*/} $*"
echo "$call" >>"$MACHINE/calls"
while read -r text; do [[ $call == *"$text"* ]] && exit 1; done <"$MACHINE/failing"
[[ $call == 'aws ecr get-login-password '* ]] && echo "password-for-\${!#}"
[[ $call == 'systemctl is-active '* ]] && [[ ! -e $MACHINE/swap-in-the-making ]] && exit 3
exit 0
`;

const which = async (name: string) => (await runTool('bash', ['-c', `type -P ${name}`])).stdout.trim();

/**
 * An instance in a scratch folder. Its PATH holds stand-ins and a few harmless tools, and its metadata endpoint is
 * always a loopback server of its own.
 */
export class Machine {
  readonly root = mkdtempSync(join(tmpdir(), 'eks-headroom-node-'));
  readonly metadata = new Metadata();
  private env: Record<string, string> = {};
  private running?: ReturnType<typeof spawnTethered>;
  private exitCode?: number;

  constructor(readonly os: 'al2023' | 'windows') {}

  /** The first boot, as far as the end of user data. */
  async runUserData(bootstrap: Bootstrap) {
    await this.furnish();
    const text = renderUserData(bootstrap);
    if (this.os === 'windows') {
      this.write('user-data.ps1', /^<powershell>([^]*)<\/powershell>\n$/.exec(text)![1]!);
      return this.run(this.powershell('user-data.ps1'));
    }
    const installer = mimeParts(text)[1]!.body;
    // `install` is the stand-in that keeps files inside the folder, so nothing else may write.
    const commands = installer.replace(/<<'(\w+)'\n[^]*?\n\1\n/g, '\n').trim();
    expect(commands.split('\n').filter((line) => !/^(#!|set |install |systemctl )[^>;|&]*$/.test(line))).toEqual([]);
    this.write('user-data.sh', installer);
    return this.run(['bash', 'user-data.sh']);
  }

  /** Starts the gate as the drop-in or the task says. Resolves with its exit code. */
  boot() {
    if (this.os === 'windows') return this.run(this.powershell(/-File "(.+)"/.exec(this.read('task'))![1]!));
    const setting = (name: string) => new RegExp(`^${name}=(.+)$`, 'm').exec(this.read(DROP_IN))![1]!;
    this.env.STATE_DIRECTORY = join(this.root, 'var/lib', setting('StateDirectory'));
    mkdirSync(this.env.STATE_DIRECTORY, { recursive: true });
    return this.run([join(this.root, setting('ExecStartPre'))]);
  }

  /** Whether kubelet would have been started. */
  get joined() {
    return this.os === 'windows' ? this.calls('bootstrap').length > 0 : this.exitCode === 0;
  }

  async powerOff() {
    await this.running?.stop();
    this.metadata.expireTokens();
  }

  async terminate() {
    await this.powerOff();
    await this.metadata.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  calls(start = '') {
    return this.read('calls')
      .split('\n')
      .filter((call) => call && call.startsWith(start));
  }

  fail(...texts: string[]) {
    this.write('failing', texts.map((text) => `${text}\n`).join(''));
  }

  read(path: string) {
    return readFileSync(join(this.root, path), 'utf8');
  }

  write(path: string, text: string) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text, { mode: path.startsWith('etc/') ? 0o644 : 0o755 });
  }

  private async furnish() {
    for (const name of ['aws', 'ctr', 'systemctl', 'dnf', 'bootstrap']) this.write(`bin/${name}`, STAND_IN);
    this.write('bin/sleep', `#!/bin/bash\nexec ${await which('sleep')} 0.02\n`);
    this.write('bin/install', `#!/bin/bash\nexec ${await which('install')} "\${@:1:$#-1}" "$MACHINE\${!#}"\n`);
    for (const name of ['sh', 'bash', 'curl', 'timeout', 'touch']) {
      symlinkSync(await which(name), join(this.root, 'bin', name));
    }
    this.write('Program Files/containerd/ctr.exe', '#!/bin/bash\nexec ctr "$@"\n');
    this.write(
      'Program Files/Amazon/EKS/Start-EKSBootstrap.ps1',
      readFileSync(join(__dirname, 'bootstrap.ps1'), 'utf8'),
    );
    this.write('calls', '');
    this.fail();
    this.env = {
      PATH: join(this.root, 'bin'),
      HOME: this.root,
      MACHINE: this.root,
      ProgramFiles: join(this.root, 'Program Files'),
      AWS_EC2_METADATA_SERVICE_ENDPOINT: await this.metadata.start(),
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    };
    if (this.os === 'windows') this.env.PATH += `:${toolEnv().PATH}`;
  }

  private powershell(script: string) {
    const command = `. '${join(__dirname, 'cmdlets.ps1')}'; & (Resolve-Path '${script}')`;
    return ['pwsh', '-NoProfile', '-NonInteractive', '-Command', command];
  }

  private async run([command, ...args]: string[]) {
    expect(this.env.AWS_EC2_METADATA_SERVICE_ENDPOINT).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    const isGate = !args.join(' ').includes('user-data');
    this.running = spawnTethered(command!, args, { cwd: this.root, env: this.env });
    let output = '';
    this.running.child.stdin.end();
    this.running.child.stdout.on('data', (text) => (output += text));
    this.running.child.stderr.on('data', (text) => (output += text));
    const code = await this.running.closed;
    if (isGate) this.exitCode = code;
    return { code, output };
  }
}

/** Makes machines that are terminated after each test. */
export function useMachines() {
  const machines: Machine[] = [];
  afterEach(() => Promise.all(machines.splice(0).map((machine) => machine.terminate())));
  return (os: Machine['os']) => machines[machines.push(new Machine(os)) - 1]!;
}
