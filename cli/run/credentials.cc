#include "cli/run/credentials.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace gammad::launcher {
namespace {

struct Free {
  void operator()(BIO* p) const { BIO_free(p); }
  void operator()(EVP_PKEY* p) const { EVP_PKEY_free(p); }
  void operator()(X509* p) const { X509_free(p); }
  void operator()(X509_EXTENSION* p) const { X509_EXTENSION_free(p); }
};
template <typename T>
using Owned = std::unique_ptr<T, Free>;

using Extensions = std::vector<std::pair<int, std::string>>;

absl::Status OpenSslError() {
  std::array<char, 256> text{};
  ERR_error_string_n(ERR_get_error(), text.data(), text.size());
  return absl::InternalError(
      absl::StrCat("cannot make the job's credentials: ", text.data()));
}

Owned<BIO> BioOver(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), text.size()));
}

std::string TextOf(const Owned<BIO>& bio) {
  char* data = nullptr;
  const size_t size = BIO_ctrl(bio.get(), BIO_CTRL_INFO, 0, &data);
  return {data, size};
}

bool Describe(X509* certificate, const std::string& name) {
  constexpr int64_t kDay = 24 * 60 * 60;
  uint64_t serial = 0;
  return RAND_bytes(reinterpret_cast<unsigned char*>(&serial),
                    sizeof(serial)) == 1 &&
         X509_set_version(certificate, X509_VERSION_3) &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
         // The nodes' clocks may differ.
         X509_gmtime_adj(X509_getm_notBefore(certificate), -kDay) &&
         X509_gmtime_adj(X509_getm_notAfter(certificate), 365 * kDay) &&
         X509_NAME_add_entry_by_txt(
             X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
}

bool Sign(X509* certificate, const Extensions& extensions, X509* issuer,
          EVP_PKEY* issuer_key) {
  if (!X509_set_issuer_name(certificate, X509_get_subject_name(issuer)))
    return false;
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    if (!extension || !X509_add_ext(certificate, extension.get(), -1))
      return false;
  }
  return X509_sign(certificate, issuer_key, EVP_sha256()) > 0;
}

// With no issuer, it signs itself.
absl::StatusOr<Identity> Issue(const std::string& name,
                               const Extensions& extensions, X509* issuer,
                               EVP_PKEY* issuer_key) {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Owned<X509> certificate(X509_new());
  const Owned<BIO> certificate_pem(BIO_new(BIO_s_mem()));
  const Owned<BIO> key_pem(BIO_new(BIO_s_mem()));
  if (key && certificate && certificate_pem && key_pem &&
      Describe(certificate.get(), name) &&
      X509_set_pubkey(certificate.get(), key.get()) &&
      Sign(certificate.get(), extensions, issuer ? issuer : certificate.get(),
           issuer ? issuer_key : key.get()) &&
      PEM_write_bio_X509(certificate_pem.get(), certificate.get()) &&
      PEM_write_bio_PrivateKey(key_pem.get(), key.get(), nullptr, nullptr, 0,
                               nullptr, nullptr))
    return Identity{TextOf(certificate_pem), TextOf(key_pem)};
  return OpenSslError();
}

}  // namespace

absl::StatusOr<Identity> NewAuthority() {
  return Issue("gammad-run",
               {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                {NID_key_usage, "critical,keyCertSign"},
                {NID_subject_key_identifier, "hash"}},
               nullptr, nullptr);
}

absl::StatusOr<Identity> Certify(const Identity& authority,
                                 const std::string& address) {
  const Owned<X509> issuer(PEM_read_bio_X509(
      BioOver(authority.certificate).get(), nullptr, nullptr, nullptr));
  const Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(
      BioOver(authority.key).get(), nullptr, nullptr, nullptr));
  if (!issuer || !key) return OpenSslError();
  return Issue(address,
               {{NID_subject_alt_name, "IP:" + address},
                {NID_ext_key_usage, "serverAuth"},
                {NID_authority_key_identifier, "keyid"}},
               issuer.get(), key.get());
}

absl::StatusOr<std::string> RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), bytes) != 1)
    return OpenSslError();
  return absl::BytesToHexString(random);
}

bool SameSecret(const std::string& a, const std::string& b) {
  return a.size() == b.size() &&
         CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace gammad::launcher
