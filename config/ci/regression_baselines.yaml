# What each cell is expected to do. `owlet refresh-baselines` rewrites this file.
version: 1
baselines:
  gemm-bf16::case-0002-288x96x160-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 5862472430662901569
  gemm-bf16::case-0009-288x192x448-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 12540029977475756378
  gemm-bf16::case-0010-64x320x416-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 11372890209967312532
  gemm-bf16::case-0011-128x448x96-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 324507544445604671
  gemm-bf16::case-0027-288x384x32-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 12021132397523121089
  gemm-bf16::case-0033-256x288x480-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10198498774266713928
  gemm-bf16::case-0042-128x224x320-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 2872031923372537686
  gemm-bf16::case-0043-192x416x192-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 7784556294715997135
  gemm-bf16::case-0054-352x32x416-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10642540787783908507
  gemm-bf16::case-0065-416x224x224-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 8324821059825922054
  gemm-bf16::case-0073-32x480x480-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 6341925697109916013
  gemm-bf16::case-0080-320x480x96-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10047622148465711693
  gemm-bf16::case-0084-96x320x64-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 2551834262268189749
  gemm-bf16::case-0100-320x288x352-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 16611236003475768424
  gemm-fp16::case-0007-384x448x64-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 15973544337803341728
  gemm-fp16::case-0008-64x64x192-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 11390874650507399962
  gemm-fp16::case-0017-416x96x192-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 3337815775395255004
  gemm-fp16::case-0019-224x64x192-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 3516324362187563844
  gemm-fp16::case-0020-384x64x256-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 936685516811483721
  gemm-fp16::case-0037-320x352x128-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 14458177537790633904
  gemm-fp16::case-0045-64x256x384-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 2134509102379821798
  gemm-fp16::case-0050-224x32x64-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 13288309932058396824
  gemm-fp16::case-0052-320x416x96-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 16404571352754686846
  gemm-fp16::case-0055-224x192x288-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 11241434397729091098
  gemm-fp16::case-0056-352x352x224-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 8820976576027799150
  gemm-fp16::case-0061-448x352x256-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10003594739639109556
  gemm-fp16::case-0066-160x384x448-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10877328318562877528
  gemm-fp16::case-0085-480x96x96-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 5739330679150726873
  gemm-fp16::case-0086-160x192x224-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 7640862094830878671
  gemm-fp16::case-0095-384x416x256-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 7098627139667502267
  gemm-fp16::case-0098-32x64x416-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 2383153450185535297
  gemm-fp32::case-0004-256x288x64-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 8830064958990833707
  gemm-fp32::case-0006-384x448x416-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 16008463473358595151
  gemm-fp32::case-0028-96x128x416-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 14115630888103773980
  gemm-fp32::case-0034-192x160x448-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 16875181915176448990
  gemm-fp32::case-0038-448x480x224-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 4237478517153906566
  gemm-fp32::case-0039-96x352x288-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 7076163193608568284
  gemm-fp32::case-0040-32x128x352-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 13052588493305547605
  gemm-fp32::case-0044-96x96x320-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 13470365958317988326
  gemm-fp32::case-0047-256x192x448-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 9145293372140999770
  gemm-fp32::case-0053-480x288x256-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 2719882557166771514
  gemm-fp32::case-0060-128x96x32-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10877201237024560274
  gemm-fp32::case-0064-384x96x160-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 12813249235535296713
  gemm-fp32::case-0068-224x256x32-NN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 17917148536421912732
  gemm-fp32::case-0069-352x192x64-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 11905606846546280599
  gemm-fp32::case-0070-320x384x256-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 18408704044539347948
  gemm-fp32::case-0072-32x416x224-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 6847317280957159874
  gemm-fp32::case-0078-480x448x192-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 8860006873690661674
  gemm-fp32::case-0079-384x32x192-TN:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 3046983644784842579
  gemm-fp32::case-0082-448x96x96-TT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 18019533399818597422
  gemm-fp32::case-0091-64x288x320-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 10079622194385714395
  gemm-fp32::case-0099-480x480x416-NT:
    passed: true
    metrics:
      checksum:
        policy: equal
        value: 2564295703019902292
