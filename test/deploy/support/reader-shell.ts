import { join } from 'node:path';
import type { Rig } from '../rig';
import { UNATTENDED } from '../rig/app';

/** A shell on the rig for the commands of the manual. It answers yes where cdktf would ask. */
export const readerShell =
  (rig: Rig, more: Record<string, string> = {}) =>
  (command: string, cwd: string) => {
    const answered = /^npm run (deploy|destroy)$/.test(command) ? `${command} -- ${UNATTENDED.join(' ')}` : command;
    const env = {
      // Not the cluster's region: a command of the manual must not depend on the reader's default.
      AWS_REGION: 'eu-west-1',
      KUBECONFIG: join(rig.directory, 'reader.kubeconfig'),
      CDKTF_HOME: join(rig.directory, 'cdktf-home'),
      NODE_ENV: 'production',
      npm_config_cache: join(rig.directory, 'npm-cache'),
      npm_config_offline: 'true',
      ...more,
    };
    // On a pipe from Node, bash may read ~/.bashrc, which can put a real AWS CLI before the rig's.
    return rig.run('bash', ['--norc', '-c', answered], { cwd, env, allowFailure: true });
  };
