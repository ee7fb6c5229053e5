import { z } from 'zod';

// Only what we read. The SDK makes every field optional, and takes any XML document for an answer.

const time = z.date().transform((date) => date.getTime());
const amount = z
  .string()
  .regex(/^\d+(\.\d+)?$/)
  .transform(Number);

/** One page of the list `key`. */
export function page<T>(key: string, item: z.ZodType<T>): z.ZodType<{ items: T[]; next: string | undefined }> {
  return z
    .record(z.string(), z.unknown())
    .transform((body) => ({ items: body[key], next: body.NextToken ?? '' }))
    .pipe(z.object({ items: z.array(item), next: z.string().transform((token) => token || undefined) }));
}

export const assumedRole = z
  .object({ Credentials: z.object({ AccessKeyId: z.string(), SecretAccessKey: z.string(), SessionToken: z.string() }) })
  .transform(({ Credentials: keys }) => ({
    accessKeyId: keys.AccessKeyId,
    secretAccessKey: keys.SecretAccessKey,
    sessionToken: keys.SessionToken,
  }));

const instance = z.object({
  InstanceId: z.string(),
  InstanceType: z.string(),
  InstanceLifecycle: z.string().optional(),
  LaunchTime: time,
  Placement: z.object({ AvailabilityZone: z.string() }),
  PrivateDnsName: z.string().optional(),
  State: z.object({ Name: z.string() }),
  StateReason: z.object({ Code: z.string().optional(), Message: z.string().optional() }).optional(),
  Tags: z.array(z.object({ Key: z.string(), Value: z.string().default('') })).default([]),
});

export const reservation = z
  .object({ ReservationId: z.string(), OwnerId: z.string(), Instances: z.tuple([instance], instance) })
  .transform(({ Instances: [first, ...rest], ...shared }) => {
    const member = (one: z.infer<typeof instance>) => ({ ...one, ...shared });
    return [member(first), ...rest.map(member)] as const;
  });
export type Ec2Instance = z.infer<typeof reservation>[0];

export const terminating = z.object({ TerminatingInstances: z.array(z.object({ InstanceId: z.string() })) });

export const region = z.object({ RegionName: z.string() });

export const instanceType = z.object({
  InstanceType: z.string(),
  BurstablePerformanceSupported: z.boolean().default(false),
  SupportedUsageClasses: z.array(z.string()).default([]),
  ProcessorInfo: z.object({ SupportedArchitectures: z.array(z.string()) }),
  VCpuInfo: z.object({ DefaultVCpus: z.number() }),
  MemoryInfo: z.object({ SizeInMiB: z.number() }),
  GpuInfo: z
    .object({ Gpus: z.array(z.object({ Name: z.string(), Manufacturer: z.string(), Count: z.number().default(0) })) })
    .optional(),
});
export type InstanceType = z.infer<typeof instanceType>;

export const typeOffering = z.object({ InstanceType: z.string(), Location: z.string() });

export const spotPrice = z.object({
  InstanceType: z.string(),
  AvailabilityZone: z.string(),
  SpotPrice: amount,
  Timestamp: time,
});

const dimension = z.object({ unit: z.string(), pricePerUnit: z.object({ USD: amount.optional() }) });

/** The Pricing API sends each product as JSON inside a string, which the SDK wraps in an object. */
export const product = z.coerce
  .string()
  .transform((text): unknown => JSON.parse(text))
  .pipe(
    z.object({
      product: z.object({ attributes: z.object({ instanceType: z.string().optional() }) }),
      terms: z.object({
        OnDemand: z.record(z.string(), z.object({ priceDimensions: z.record(z.string(), dimension) })).default({}),
      }),
    }),
  );

export const subnet = z.object({
  SubnetId: z.string(),
  AvailabilityZone: z.string(),
  AvailableIpAddressCount: z.number(),
});
export type Subnet = z.infer<typeof subnet>;

export const image = z.object({
  ImageId: z.string(),
  Architecture: z.string(),
  CreationDate: z.string(),
  RootDeviceName: z.string(),
  BlockDeviceMappings: z
    .array(z.object({ DeviceName: z.string(), Ebs: z.object({ VolumeSize: z.number().optional() }).optional() }))
    .default([]),
});
export type Image = z.infer<typeof image>;
