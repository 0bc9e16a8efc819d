{ value[$(NF - 1)] = $NF }
$1 == "print_kernel_info:" {
    id = value["solution_index:"]
    kernel = "Cijk" tail "_ID" id "x"
    dispatch = "[rocjitsu] Kernel dispatch: \"" kernel "\" symbol=\"" kernel "\""
    print dispatch >(dir "/race.log")
    logged = "\n[rocjitsu] Kernel #" NR " dispatch\n  entry_pc=0x7f5400021900  grid=[512,1,1]  wg=[256,1,1]"
    logged = logged "\n  wgs=2  wfs/wg=4  sgprs=104  vgprs=512\n[rocjitsu] mfma detected in dispatch " NR
    print logged >(dir "/logging.log")
    print "Is supported 1 / Total solutions: 1\n" dispatch "\n" logged
    header = "[0]:transA,transB,m,n,k,a_type,b_type,c_type,d_type"
    row = "    N,T," value["M:"] "," value["N:"] "," value["K:"] ",f16_r,f16_r,f16_r,f16_r"
    for (column = 0; column < 33; column++) {
        header = header ",column_" column
        row = row ",4608"
    }
    print header ",norm_error,atol,rtol\n" row ",0,1e-06,1e-06"
    print "    --Solution index: " id "\n    --Solution name:  " kernel "_GSU1_GSUC0_GSUWGMRR0_SU0_SUM0_SUS128_WGM1_WGMXCC1_WGMXCCGn1"
    print "    --kernel name:    " kernel
}
