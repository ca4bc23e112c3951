import Foundation
import KeyFile
import Primitives
import SecureStorage
import TestSupport
import Testing

struct CoreImageTests {
  private static let passphrase = "a passphrase that is in no other file, 7f3a"

  let runner: CommandRunner

  init() throws { runner = try CommandRunner() }

  @Test(arguments: [("lock", "libsodium"), ("close", "libsodium"), ("lock", "OpenSSL")])
  func noHalfOfAKeyStaysInMemory(after call: String, with cipher: String) throws {
    let slot = NewSlot.passphrase(try Secret(Self.passphrase), cost: .cheapest)
    try SecureStore.create(at: runner.store, keyFile: runner.keyFile, slot: slot).close()
    try runner.write("passphrase", Self.passphrase)
    var runner = runner
    if cipher == "OpenSSL" { runner.environment["LD_PRELOAD"] = try buildLibraryThatHidesAES() }
    let probe = try runner.startProbe(call)
    try probe.expect("open")
    if cipher == "OpenSSL" {
      try runner.script("grep libcrypto /proc/$1/maps", "\(probe.id)").requireSuccess()
    }
    var secrets = try keysOfTheStore()
    let whileOpen = try halves(of: secrets, inCoreOf: probe)
    #expect(whileOpen.isSuperset(of: ["master 1", "master 2", "record 2", "journal 2", "anchor 2"]))

    try probe.send("\n")
    try probe.expect("shut")
    // Closing has sealed a new head and new pages.
    secrets += try keysOfTheStore() + [("passphrase", Bytes(Self.passphrase.utf8))]
    #expect(try halves(of: secrets, inCoreOf: probe) == [])
  }

  private func buildLibraryThatHidesAES() throws -> String {
    let source = Samples.repository.appending(path: "Tests/Scripts/no_aes.c").path
    try runner.script(#"gcc -shared -fPIC -o no_aes.so "$1""#, source).requireSuccess()
    return runner.scratch["no_aes.so"].path
  }

  /// Each generation's master key, and what the store's present files derive from it.
  private func keysOfTheStore() throws -> [(name: String, bytes: Bytes)] {
    let options = StoreOptions(
      isReadOnly: true, credentials: Credentials(passphrase: try Secret(Self.passphrase)))
    let context = KeyFileContext(
      path: runner.keyFile.path, storeDirectory: runner.store.path, fileSystem: options.fileSystem,
      clock: options.clock, wait: options.wait, warn: options.onWarning)
    let keys = try MasterKeys.open(context, credentials: options.credentials)
    let catalog = try runner.scratch.contents(of: "store/catalog")
    let journalID = Bytes(try #require(catalog["head"])[20..<36])
    var salts = [("record", keys.storeID.bytes), ("head", journalID), ("journal", journalID)]
    salts += catalog.keys.filter { $0.hasSuffix(".page") }.map { ("page", Bytes(hex: $0.prefix(32)) ?? []) }
    salts += try runner.scratch.contents(of: "keys").keys.filter { $0.hasSuffix(".anchor") }.map {
      ("anchor", Bytes($0.utf8))
    }
    return try keys.generations.map(\.number).flatMap { generation in
      let master = try #require(keys.key(generation: generation)).secret
      let derived = try salts.map {
        ($0, try HKDF.derive(from: master, salt: $1, info: Bytes("secstore/1/\($0)".utf8)))
      }
      return ([("master", master)] + derived).map {
        ("\($0) \(generation)", $1.withUnsafeBytes { Bytes($0) })
      }
    }
  }

  /// The names of the secrets of which either half is in a core image, guarded pages included.
  private func halves(of secrets: [(name: String, bytes: Bytes)], inCoreOf process: RunningCommand) throws
    -> Set<String>
  {
    let halves = secrets.flatMap { name, bytes in
      [bytes.prefix(bytes.count / 2), bytes.suffix(bytes.count / 2)].map { "\(Bytes($0).hex) \(name)\n" }
    }
    try runner.write("halves", halves.joined())
    let search = Samples.repository.appending(path: "Tests/Scripts/search_core.py").path
    let script = #"gcore -a -o core $1 >&2 && python3 "$2" core.$1 < halves && rm core.$1"#
    return Set(try runner.script(script, "\(process.id)", search).requireSuccess().lines)
  }
}
