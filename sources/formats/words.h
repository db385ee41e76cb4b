// What the decoders share: the step from words to samples.
#pragma once

#include "sources/formats/decoder.h"

namespace qeep::formats {

// Messages serve the configuration and the command line alike.
inline constexpr std::string_view kWordBitsOption = "word_bits (--word-bits)";
inline constexpr std::string_view kLowBitOption = "low_bit (--low-bit)";

class Words {
 public:
  explicit Words(const SampleEncoding& encoding) : encoding_{encoding} {}
  Words(const Words&) = default;
  Words& operator=(const Words&) = default;
  ~Words() { wipe(&partial_, sizeof partial_); }

  const SampleEncoding& encoding() const { return encoding_; }

  // Each returns false, and appends nothing, where a value does not fit.
  [[nodiscard]] bool put(std::uint64_t word, SecretBytes& samples) const;
  [[nodiscard]] bool put_byte(std::uint8_t byte, SecretBytes& samples);

  // Why a value did not fit. It may be a secret, so it is not named.
  Error misfit() const;
  // Fails if the bytes ended inside a word.
  Status check_whole() const;
  bool is_whole() const { return partial_bits_ == 0; }

 private:
  SampleEncoding encoding_;
  std::uint64_t partial_ = 0;
  int partial_bits_ = 0;
};

std::unique_ptr<Decoder> make_binary_decoder(const SampleEncoding& encoding, std::uint64_t offset);
std::unique_ptr<Decoder> make_number_decoder(const SampleEncoding& encoding,
                                             const std::optional<TextState>& start);
std::unique_ptr<Decoder> make_base64_decoder(const SampleEncoding& encoding,
                                             const std::optional<TextState>& start);
std::unique_ptr<Decoder> make_anu_decoder(const SampleEncoding& encoding,
                                          const std::optional<TextState>& start);

}  // namespace qeep::formats
