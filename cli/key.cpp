#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"
#include "keys/key_file.h"

namespace qeep::cli {
namespace {

struct KeyOptions {
  std::string name;
  std::string file;
  std::optional<std::string> type, group, format, output;
  bool full_entropy = false;
  bool secret = false;
};

std::string text_at(const Json& key, const char* field) {
  return key.at(field).is_null() ? "-" : printable(key.at(field).get<std::string>());
}

// A lattice key would fill the screen.
std::string public_key_text(const Json& key) {
  constexpr std::size_t kLongest = 66;
  if (key.contains("missing")) return "unavailable: " + text_at(key, "missing");
  std::string hex = text_at(key, "public_key");
  if (hex.size() <= kLongest) return hex;
  return fmt::format("{}... ({} bytes)", hex.substr(0, 32), format_count(hex.size() / 2));
}

std::string origin_of(const Json& key) {
  const auto sources = key.at("sources").get<std::vector<std::string>>();
  if (key.at("grade") == "imported") return "imported";
  return printable(fmt::format("{} bytes from {}{}the kernel", text_at(key, "grade"),
                               fmt::join(sources, ", "), sources.empty() ? "" : " and "));
}

Result<Verdict> call_and_show(const Globals& globals, const char* method, const Json& parameters) {
  const Json key = QEEP_TRY(call_daemon(globals, method, parameters));
  QEEP_TRY(globals.json ? print_json(key)
                        : print(fmt::format(
                              "Name        {}\nType        {}\nPublic key  {}\nGroup       {}\n"
                              "Origin      {}\nCreated     {}\n",
                              text_at(key, "name"), text_at(key, "type"), public_key_text(key),
                              text_at(key, "group"), origin_of(key), text_at(key, "created"))));
  return Verdict::kDone;
}

Result<Verdict> run_create(const Globals& globals, const KeyOptions& options) {
  if (options.type) QEEP_TRY(find_key_type(*options.type));
  return call_and_show(globals, "io.qeep.Keys.Create",
                       {{"name", options.name},
                        {"type", or_null(options.type)},
                        {"full_entropy", options.full_entropy},
                        {"group", or_null(options.group)}});
}

Result<Verdict> run_import(const Globals& globals, const KeyOptions& options) {
  const KeyType* type = options.type ? QEEP_TRY(find_key_type(*options.type)) : nullptr;
  const SeedOfType key = QEEP_TRY(read_secret_key(options.file, type));
  return call_and_show(globals, "io.qeep.Keys.Import",
                       {{"name", options.name},
                        {"type", key.type->name},
                        {"seed", to_hex(key.seed)},
                        {"group", or_null(options.group)}});
}

Result<Verdict> run_show(const Globals& globals, const KeyOptions& options) {
  return call_and_show(globals, "io.qeep.Keys.Show", {{"name", options.name}});
}

std::string keys_table(const Json& keys) {
  if (keys.empty()) return "No keys. Make one with: qeep key create NAME\n";
  Table table{{"NAME", "TYPE", "GROUP", "GRADE", "CREATED", "PUBLIC KEY"}};
  for (const Json& key : keys) {
    if (key.contains("reason")) {
      table.add_row({key.at("name"), "-", "-", "-", "-", "stopped: " + text_at(key, "reason")});
    } else {
      table.add_row({key.at("name"), key.at("type"), text_at(key, "group"), key.at("grade"),
                     key.at("created"), public_key_text(key)});
    }
  }
  return table.text();
}

Result<Verdict> run_list(const Globals& globals, const KeyOptions& /*options*/) {
  const Json reply = QEEP_TRY(call_daemon(globals, "io.qeep.Keys.List", {}));
  QEEP_TRY(globals.json ? print_json(reply) : print(keys_table(reply.at("keys"))));
  return Verdict::kDone;
}

Result<KeyFormat> format_named(const std::string& name) {
  const std::string word = lower_case(name);
  if (word == "hex") return KeyFormat::kHex;
  if (word == "pem" || word == "pkcs8") return KeyFormat::kPem;
  if (word == "cardano") return KeyFormat::kCardano;
  return bad_input("--format is hex, pem or cardano, not '{}'", name);
}

Result<SecretBytes> exported_text(const Json& key, bool secret, std::optional<KeyFormat> asked) {
  const KeyType* type = QEEP_TRY(find_key_type(text_at(key, "type")));
  const KeyFormat format = asked.value_or(type->suite ? KeyFormat::kHex : KeyFormat::kPem);
  const auto& hex = key.at(secret ? "seed" : "public_key").get_ref<const std::string&>();
  SecretBytes bytes{hex.size() / 2};
  QEEP_TRY(from_hex(hex, bytes));
  return secret ? format_secret_key(*type, bytes, format) : format_public_key(*type, bytes, format);
}

Result<Verdict> run_export(const Globals& globals, const KeyOptions& options) {
  std::optional<KeyFormat> format;
  if (options.format) format = QEEP_TRY(format_named(*options.format));
  const Json key = QEEP_TRY(call_daemon(globals, "io.qeep.Keys.Export",
                                        {{"name", options.name}, {"secret", options.secret}}));
  const SecretBytes text = globals.json ? SecretBytes{bytes_of(key.dump() + '\n')}
                                        : QEEP_TRY(exported_text(key, options.secret, format));
  QEEP_TRY(write_whole(options.output, text, options.secret ? 0600 : 0644));
  return Verdict::kDone;
}

Result<Verdict> run_delete(const Globals& globals, const KeyOptions& options) {
  const Json reply =
      QEEP_TRY(call_daemon(globals, "io.qeep.Keys.Delete", {{"name", options.name}}));
  QEEP_TRY(globals.json ? print_json(reply) : print(fmt::format("Deleted {}\n", options.name)));
  return Verdict::kDone;
}

}  // namespace

void add_key(Command root) {
  const Command key = root.subcommand("key", "Manage the daemon's keys");
  const auto options = std::make_shared<KeyOptions>();
  const auto verb = [&](const char* name, const char* help, auto* action) {
    const Command command = key.subcommand(name, help);
    command.run([=](const Globals& globals) { return action(globals, *options); });
    if (action != run_list) command.add("name", "NAME", options->name, "The key's name").required();
    return command;
  };
  const Command create = verb("create", "Make a key from the pool", run_create);
  const Command take = verb("import", "Take a key from a file", run_import);
  take.add("file", "FILE", options->file, "A hex seed, a Cardano vrf.skey or PKCS#8 PEM")
      .required();
  create.add("--type", "TYPE", options->type, all_key_type_names() + " (the first by default)");
  take.add("--type", "TYPE", options->type,
           all_key_type_names() + " (by default, as the file suggests)");
  for (const Command& command : {create, take}) {
    command.add("--group", "GROUP", options->group, "The group whose members may use the key");
  }
  create.flag("--full-entropy", options->full_entropy, "Fail rather than use mixed bytes");
  verb("list", "List the keys", run_list);
  verb("show", "Show a key's public half and its origin", run_show);
  const Command give = verb("export", "Print a key's public half, or its secret", run_export);
  give.flag("--secret", options->secret, "Print the secret");
  give.add("--format", "FORMAT", options->format,
           "hex, pem or cardano; by default hex for a VRF key, else pem");
  give.add("-o,--output", "FILE", options->output, "Write to this file; mode 0600 for a secret");
  verb("delete", "Delete a key for good", run_delete);
}

}  // namespace qeep::cli
