# .ci/lint holds the protocol to released.binpb. After a release that adds to it:
#   buf build proto --exclude-source-info --output proto/released.binpb
version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Clients call gammad.v1.Sampler.
    - SERVICE_SUFFIX
    # Sample and SampleEach deliver the same batches.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
  ignore:
    # Its names are gRPC's.
    - grpc/health/v1/health.proto
breaking:
  use:
    - FILE
