import Foundation

/// Runs commands under strace, to see all that they write anywhere but to stdout and stderr.
public struct WriteTrace {
  private let log: Scratch
  private var runner: CommandRunner

  /// Traces commands in that runner's home.
  public init(_ runner: CommandRunner) throws {
    log = try Scratch()
    self.runner = runner
    // The command makes its memory unreadable to a tracer that is not root, so that one call is left out.
    self.runner.wrapper = [
      "strace", "-f", "-qq", "-xx", "-s", "100000000", "-o", log["trace"].path, "-e", "inject=prctl:retval=0",
      "-e",
      "trace=%file,prctl,mmap,write,writev,pwrite64,pwritev,pwritev2,sendto,sendmsg", "-e", "signal=none",
    ]
  }

  /// Every buffer written and every path used by a command that must succeed, its own arguments aside.
  public func run(_ arguments: [String], input: String = "") throws -> Data {
    try runner.run(arguments, input: Data(input.utf8)).requireSuccess()
    // Decoded by Python, which is many times quicker at it than a debug build.
    let decoder = #"""
      import re, sys
      for line in open(sys.argv[1], "rb").readlines()[1:]:
          if re.match(rb"\d+ +mmap\(.*PROT_WRITE.*MAP_SHARED", line[:200]):
              sys.exit("A file is mapped for writing, which a trace cannot follow.")
          if not re.match(rb"\d+ +write\([12],", line):
              for text in line.split(b'"')[1::2]:
                  sys.stdout.buffer.write(bytes.fromhex(text.replace(b"\\x", b"").decode()))
      """#
    return try runner.script(#"/usr/bin/python3 -c "$1" "$2""#, decoder, log["trace"].path).requireSuccess()
      .output
  }
}
