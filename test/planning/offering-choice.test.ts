import { describe, expect, it } from 'vitest';
import type { Constraints } from '../../src/crds/fields.js';
import type { Template } from '../../src/crds/template.js';
import type { Offering } from '../../src/model/offering.js';
import { GIB } from '../../src/model/quantity.js';
import { labelsOfOffering, unknownValues } from '../../src/planning/constraints.js';
import { fittingTemplate, permittedByFleet, whyNothingFits } from '../../src/planning/offering-choice.js';
import { ARCH, CAPACITY, euros, FAMILY, GPU, IN_EUROS, offeringOf, REGION, TYPE, ZONE } from './fixtures.js';

const type = (instanceType: string, price: number | undefined, fields: Partial<Offering> = {}) =>
  offeringOf({ instanceType, price: price === undefined ? undefined : euros(price), ...fields });

const CATALOG = [
  type('nano', 1, { family: 't', burstable: true, memoryBytes: GIB / 2 }),
  type('burst', 2, { family: 't', burstable: true }),
  type('spot', 3, { capacityType: 'spot' }),
  type('arm', 4, { arch: 'arm64' }),
  type('plain', 5, { diskBytes: 40 * GIB }),
  type('far', 6, { region: 'ash', zone: 'b' }),
  type('big', 7, { cpu: 8, memoryBytes: 32 * GIB }),
  type('radeon', 8, { gpus: 1, accelerator: { name: 'V520', maker: 'amd' } }),
  type('l4', 9, { gpus: 1, accelerator: { name: 'L4', maker: 'nvidia' } }),
  type('unpriced', undefined, { cpu: 64 }),
];

const choices = (fleet: Constraints, template: Template, catalog = CATALOG) =>
  fittingTemplate(permittedByFleet(catalog, fleet, IN_EUROS), fleet, template).map(
    ({ offering }) => offering.instanceType,
  );

describe('the cheapest offering that fits', () => {
  it.each<[Constraints, Template, string | undefined]>([
    [{}, {}, 'plain'],
    [{ [ARCH]: ['arm64', 'amd64'], [CAPACITY]: ['spot', 'on-demand'] }, {}, 'plain'],
    [{ [ARCH]: ['arm64'] }, {}, 'arm'],
    [{ [CAPACITY]: ['spot'] }, {}, 'spot'],
    [{}, { constraints: { [ARCH]: ['amd64', 'arm64'] } }, 'arm'],
    [{}, { constraints: { [CAPACITY]: ['on-demand', 'spot'] } }, 'spot'],
    [{}, { constraints: { [REGION]: ['ASH'] } }, 'far'],
    [{ [REGION]: ['fsn1'] }, { constraints: { [REGION]: ['ash'] } }, undefined],
    [{ [ZONE]: ['b'] }, {}, 'far'],
    [{}, { constraints: { [ZONE]: ['b'] } }, 'far'],
    [{ [FAMILY]: ['t', 'cx'] }, {}, 'burst'],
    [{}, { constraints: { [TYPE]: ['nano'] } }, 'nano'],
    [{}, { resources: { cpu: '2500m' } }, 'big'],
    [{}, { resources: { memory: '5G' } }, 'big'],
    [{}, { disk: { size: '41Gi' } }, 'far'],
    [{}, { resources: { gpus: 1 } }, 'l4'],
    [{}, { resources: { gpus: 1 }, constraints: { [GPU]: ['v520', 'L4'] } }, 'radeon'],
    [{}, { resources: { cpu: 16 } }, 'unpriced'],
  ])('under %j, for %j, is %s', (fleet, template, cheapest) => {
    expect(choices(fleet, template)[0]).toBe(cheapest);
  });

  it("is the larger at one price and the smaller at none, whatever the catalog's order", () => {
    const catalog = [
      type('d', undefined, { cpu: 8 }),
      type('c', undefined),
      type('b2', 1),
      type('b1', 1),
      type('a', 1, { cpu: 4 }),
    ];
    for (const order of [catalog, catalog.toReversed()])
      expect(choices({}, {}, order)).toEqual(['a', 'b1', 'b2', 'c', 'd']);
  });
});

it.each<[Constraints, Template, string]>([
  [{ [REGION]: ['ash'], [TYPE]: ['plain'] }, {}, "the Fleet's constraints permit nothing"],
  [{ [REGION]: ['fsn1'] }, { constraints: { [REGION]: ['ash'] } }, `has ${REGION} ash`],
  [{}, { resources: { cpu: 128 } }, 'too small for resources.cpu'],
  [{}, { constraints: { [TYPE]: ['arm'] } }, `${ARCH} amd64, which is the default`],
  [{ [FAMILY]: ['t'] }, { resources: { memory: '1Ti' } }, 'too small for resources.memory'],
])('under %j, nothing fits %j because: %s', (fleet, template, why) => {
  expect(choices(fleet, template)).toEqual([]);
  expect(whyNothingFits(permittedByFleet(CATALOG, fleet, IN_EUROS), fleet, template)).toContain(why);
});

describe('unknownValues', () => {
  it.each<[Constraints, string[]]>([
    [{ [REGION]: ['FSN1', 'ash'], [CAPACITY]: ['spot'] }, []],
    [{ [REGION]: ['fsn1', 'fns1'] }, [`${REGION} "fns1" matches nothing on offer (nearest: fsn1)`]],
    [{ [GPU]: ['l40'] }, [`${GPU} "l40" matches nothing on offer (nearest: L4)`]],
  ])('of %j are %j', (constraints, messages) => {
    expect(unknownValues(constraints, CATALOG.map(labelsOfOffering)).map(({ message }) => message)).toEqual(messages);
  });
});
