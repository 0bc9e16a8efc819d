# One small generated kernel, checked in every element.
GlobalParameters:
  NumElementsToValidate: -1
  DataInitTypeBeta: 0
  DataInitTypeAlpha: 1
  Device: 0
  CpuThreads: 1
  PrintSolutionRejectionReason: True

BenchmarkProblems:
  - - OperationType: GEMM
      DataType: s
      TransposeA: False
      TransposeB: True
      UseBeta: True
      Batched: True
    - InitialSolutionParameters:
      BenchmarkCommonParameters:
        - KernelLanguage: ["Assembly"]
      ForkParameters:
        - MatrixInstruction: [[16, 16, 4, 1, 1, 2, 3, 2, 2]]
        - WorkGroup: [[32, 4, 4]]
        - DepthU: [32]
        - PrefetchGlobalRead: [2]
        - PrefetchLocalRead: [1]
        - WorkGroupMapping: [1]
        - GlobalSplitU: [1]
        - ClusterLocalRead: [1]
        - GlobalSplitUAlgorithm: ["MultipleBuffer"]
        - GlobalReadPerMfma: [1.0]
        - WorkGroupMappingXCC: [8]
        - StaggerU: [16]
        - NumElementsPerBatchStore: [16]
        - StoreRemapVectorWidth: [0]
        - SourceSwap: [True]
        - DirectToVgprA: [True]
        - DirectToVgprB: [False]
        - VectorWidthA: [-1]
        - VectorWidthB: [-1]
        - GlobalReadVectorWidthA: [-1]
        - GlobalReadVectorWidthB: [-1]
        - LocalReadVectorWidth: [-1]
        - TransposeLDS: [-1]
        - LdsBlockSizePerPadA: [-1]
        - LdsBlockSizePerPadB: [-1]
        - LdsPadA: [-1]
        - LdsPadB: [-1]
        - StaggerUStride: [-1]
        - 1LDSBuffer: [-1]
        - WorkGroupMappingXCCGroup: [-1]
        - LocalWritePerMfma: [-1]
        - StoreVectorWidth: [-1]
      BenchmarkJoinParameters:
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [32, 32, 1, 32]
