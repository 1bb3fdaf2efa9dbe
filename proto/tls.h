// TLS credentials from PEM files, for both sides. The files are read again
// every few seconds, so new connections follow a renewal.

#ifndef GAMMAD_PROTO_TLS_H_
#define GAMMAD_PROTO_TLS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "grpcpp/security/credentials.h"
#include "grpcpp/security/server_credentials.h"

namespace gammad {

// Any may be empty, but a certificate and its key go together.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string ca;  // Whose certificates the other side may show.
};

// gRPC would only log a bad file, and then fail every handshake.
absl::Status Check(const TlsFiles& files);

// With a CA, clients must show a certificate.
std::shared_ptr<grpc::ServerCredentials> TlsServerCredentials(
    const TlsFiles& files);

// The files include a CA.
std::shared_ptr<grpc::ChannelCredentials> TlsClientCredentials(
    const TlsFiles& files);

}  // namespace gammad

#endif  // GAMMAD_PROTO_TLS_H_
