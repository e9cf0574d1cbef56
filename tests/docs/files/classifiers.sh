nlpcli corpora cat reviews > corpus-sst2.tsv
printf 'great\nlovely\n' > corpus-vader-positive.txt
printf 'awful\nrude\n' > corpus-vader-negative.txt
printf 'id,text,label\n1,a lovely stay,positive\n2,rude staff,negative\n' > test.csv
