#include "proto/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "absl/strings/str_cat.h"
#include "common/small_file.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gammad {
namespace {

// A template, so that it uses whichever interface this gRPC has.
template <typename Options>
void Watch(const TlsFiles& files, Options& options) {
  constexpr unsigned kRefreshSeconds = 2;
  const auto provider =
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          files.key, files.certificate, files.ca, kRefreshSeconds);
  if constexpr (requires { options.set_root_certificate_provider(provider); }) {
    if (!files.certificate.empty()) {
      options.set_identity_certificate_provider(provider);
    }
    if (!files.ca.empty()) options.set_root_certificate_provider(provider);
  } else {
    options.set_certificate_provider(provider);
    if (!files.certificate.empty()) options.watch_identity_key_cert_pairs();
    if (!files.ca.empty()) options.watch_root_certs();
  }
}

absl::Status Unusable(const std::string& path, absl::string_view what) {
  ERR_clear_error();
  GAMMAD_RETURN_IF_ERROR(ReadSmallFile(path).status());
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(path), " is not ", what));
}

}  // namespace

absl::Status Check(const TlsFiles& files) {
  if (files.certificate.empty() != files.key.empty()) {
    return absl::InvalidArgumentError(
        "a certificate and its key must both be given");
  }
  if (files.certificate.empty() && files.ca.empty()) return absl::OkStatus();
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(
      SSL_CTX_new(TLS_method()), SSL_CTX_free);
  // Otherwise OpenSSL would ask the terminal for a password.
  SSL_CTX_set_default_passwd_cb(context.get(),
                                [](char*, int, int, void*) { return 0; });
  if (!files.ca.empty() && SSL_CTX_load_verify_locations(
                               context.get(), files.ca.c_str(), nullptr) != 1) {
    return Unusable(files.ca, "a PEM file of certificates");
  }
  if (files.certificate.empty()) return absl::OkStatus();
  if (SSL_CTX_use_certificate_chain_file(context.get(),
                                         files.certificate.c_str()) != 1) {
    return Unusable(files.certificate, "a PEM certificate");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return Unusable(files.key, absl::StrCat("the unencrypted PEM key of ",
                                            Quoted(files.certificate)));
  }
  return absl::OkStatus();
}

std::shared_ptr<grpc::ServerCredentials> TlsServerCredentials(
    const TlsFiles& files) {
  grpc::experimental::TlsServerCredentialsOptions options(nullptr);
  Watch(files, options);
  options.set_cert_request_type(
      files.ca.empty()
          ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
          : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return grpc::experimental::TlsServerCredentials(options);
}

std::shared_ptr<grpc::ChannelCredentials> TlsClientCredentials(
    const TlsFiles& files) {
  grpc::experimental::TlsChannelCredentialsOptions options;
  Watch(files, options);
  return grpc::experimental::TlsCredentials(options);
}

}  // namespace gammad
