import Foundation
import TestSupport
import Testing

#if arch(x86_64)
  /// The command on this processor, and on an emulated one without AES instructions, where OpenSSL does it all.
  @Suite struct ProcessorTests {
    static let withoutAES = ["qemu-x86_64", "-cpu", "qemu64"]

    let native: CommandRunner
    let emulated: CommandRunner

    init() throws {
      native = try CommandRunner()
      var wrapped = native
      wrapped.wrapper = Self.withoutAES
      emulated = wrapped
    }

    static func document(bytes: Int) -> String { "\"\(String(repeating: "a", count: bytes))\"" }

    @Test func eachProcessorOpensWhatTheOtherWrote() throws {
      try emulated.succeed("init")
      try emulated.succeed("put", "emulated", input: Self.document(bytes: 100_000))
      try native.succeed("put", "native", input: "2")
      try emulated.succeed("rotate")
      try native.succeed("put", "later", input: "3")
      for runner in [native, emulated] {
        #expect(try runner.succeed("get", "emulated").text == Self.document(bytes: 100_000))
        #expect(try runner.succeed("get", "native").text == "2")
        #expect(try runner.succeed("get", "later").text == "3")
        try runner.succeed("verify")
      }
    }

    @Test func withNeitherImplementationTheErrorNamesTheRemedyAndNothingChanges() throws {
      try native.succeed("init")
      let lacking = try hidingLibcrypto(from: emulated)
      let before = try native.scratch.contents(of: "store")
      for arguments in [["put", "a"], ["verify"], ["repair"]] {
        let outcome = try lacking.run(arguments + ["--json"], input: Data("1".utf8))
        #expect(outcome.errorCode == "unsupported_processor", "\(arguments): \(outcome)")
        #expect(outcome.errors.contains("libssl3"))
      }
      #expect(try native.scratch.contents(of: "store") == before)
    }

    @Test func onlyLargeWorkLoadsLibcryptoAndItCanDoWithout() throws {
      try native.succeed("init")
      var traced = native
      traced.environment["LD_DEBUG"] = "files"
      let large = Self.document(bytes: 5 << 20)
      #expect(try !traced.succeed("put", "small", input: "1").errors.contains("libcrypto"))
      #expect(try !traced.succeed("get", "small").errors.contains("libcrypto"))
      #expect(try traced.succeed("put", "large", input: large).errors.contains("libcrypto"))

      let lacking = try hidingLibcrypto(from: native)
      #expect(try lacking.succeed("get", "large").output.count == large.utf8.count)
    }

    /// The loader stops at the first file of that name.
    func hidingLibcrypto(from runner: CommandRunner) throws -> CommandRunner {
      var runner = runner
      try runner.write("libcrypto.so.3", "")
      runner.environment["LD_LIBRARY_PATH"] = [
        runner.scratch.url.path, runner.environment["LD_LIBRARY_PATH"],
      ]
      .compactMap(\.self).joined(separator: ":")
      return runner
    }
  }
#endif
