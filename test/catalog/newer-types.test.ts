import { _InstanceType } from '@aws-sdk/client-ec2';
import { findInstanceType } from '../../lib/catalog/lookup';
import { newerTypes } from '../../lib/catalog/newer-types';
import { readReference, referenceTest } from '../support/reference';

/** Families that can no longer be launched, and Macs, which cannot be nodes. */
const RETIRED = /^(cc\d|cg1|cr1|g2|g3s?|hi1|hs1|i3|p2|u-\d+tb1|mac.*)\./;

test('they are the types that the EC2 SDK names and the catalog lacks', () => {
  const lacking = Object.values(_InstanceType).filter((name) => !findInstanceType(name) && !RETIRED.test(name));
  expect(
    newerTypes()
      .map(({ most }) => most.name)
      .sort(),
  ).toEqual(lacking.sort());
});

test('a type with facts is no longer one of them', () => {
  const instanceTypeFacts = { 'm9g.large': findInstanceType('m8g.large')! };
  expect(newerTypes({ instanceTypeFacts })).toHaveLength(newerTypes().length - 1);
});

referenceTest("the CNI's own max-pods of each lies between its bounds", () => {
  const table = new Map(
    readReference('eni-max-pods.txt')
      .split('\n')
      .map((line) => line.split(' ') as [string, string]),
  );
  const pods = ({ enis, addressesPerEni }) => enis * (addressesPerEni - 1) + 2;
  const listed = newerTypes().filter(({ most }) => table.has(most.name));
  const outside = listed.filter(({ least, most }) => {
    const real = Number(table.get(most.name));
    return real < pods(least) || real > pods(most);
  });
  expect(listed.length).toBeGreaterThan(190);
  expect(outside.map(({ most }) => most.name)).toEqual([]);
});
