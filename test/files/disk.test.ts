import * as fs from 'node:fs';
import { constants } from 'node:os';
import { writeFileAtomic } from '../../lib/files/disk';
import { scratch } from '../cli/support';

const read = (path: string) => fs.readFileSync(path, 'utf8');

describe('an atomic write', () => {
  test('that fails half way leaves the old file and nothing else', () => {
    const path = scratch({ a: 'old' });
    jest.spyOn(jest.requireActual('node:fs'), 'renameSync').mockImplementationOnce(() => {
      throw Object.assign(new Error(), { code: 'ENOSPC', errno: -constants.errno.ENOSPC });
    });
    expect(() => writeFileAtomic(path('a'), 'new')).toThrow('no space left on device');
    expect([fs.readdirSync(path()), read(path('a'))]).toEqual([['a'], 'old']);
  });

  test('keeps links and permissions', () => {
    const path = scratch({ a: 'old' });
    fs.chmodSync(path('a'), 0o600);
    fs.symlinkSync(path('a'), path('link'));
    writeFileAtomic(path('link'), 'new');
    expect([read(path('a')), fs.statSync(path('a')).mode & 0o777]).toEqual(['new', 0o600]);
  });

  test('names the cause', () => {
    const path = scratch();
    expect(() => writeFileAtomic(path(), '')).toThrow('illegal operation on a directory. Name a file');
    expect(() => writeFileAtomic(path('no/a'), '')).toThrow('no such file or directory');
  });
});
