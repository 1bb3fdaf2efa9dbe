"""stock_client.py ADDR: a client with nothing but grpcio and the .proto file.

First: protoc -Iproto/gammad/v1 --python_out=. sampler.proto
"""

import array
import sys

import grpc
import sampler_pb2 as pb

with grpc.insecure_channel(sys.argv[1], [("grpc.enable_http_proxy", 0)]) as channel:
    sample = channel.unary_stream(
        "/gammad.v1.Sampler/Sample",
        pb.SampleRequest.SerializeToString,
        pb.SampleResponse.FromString,
    )
    values = array.array("d")
    for batch in sample(
        pb.SampleRequest(spec=pb.Spec(shape=2.5, rate=3, count=1_000_000, seed=42))
    ):
        values.frombytes(batch.data)

print(len(values), values[0], values[-1])
